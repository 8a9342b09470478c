"""One chat as it stands, with the policy and the model that its next turn will use."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import takewhile

from compactlab.engine.compactor import Compactor
from compactlab.engine.policy import Policy
from compactlab.engine.state import State
from compactlab.engine.tokens import Meter
from compactlab.models.calls import ChatMessage, Client, Endpoint
from compactlab.store import Store, open_store
from compactlab.store.chats import MODEL_CHOICE
from compactlab.store.conversations import Entry
from compactlab.ui.shared import jobs
from compactlab.ui.shared.chosen_conversation import conversation_of
from compactlab.ui.shared.model_registry import my_models, with_limits
from compactlab.ui.shared.working_policy import working_policy

JOB = "chat"
"""The kind of a chat's job. Its key is the chat's id, so a chat does one thing at a time, in however many tabs."""
NO_MODEL = ""
WINDOW_STATE = "chat_window_state"
"""The kind of result that holds the state of a mode without a summary, apart from the stored summaries."""
_LOOKUPS = "chat_lookups"
_SHARED = Compactor()


@dataclass(frozen=True)
class Chat:
    store: Store
    entry: Entry | None
    """None for a new chat, which is stored with its first message."""
    policy: Policy
    model_id: str
    """NO_MODEL while the user types both sides."""
    model: Endpoint | None
    lookups: bool = False
    """Whether the model is offered the lookup tool."""
    messages: list[ChatMessage] = field(default_factory=list)
    state: State | None = None
    working: bool = False
    """Whether a job was running when the rest was read."""

    @property
    def id(self) -> int:
        return self.entry.id if self.entry else 0

    @property
    def lost_model(self) -> bool:
        """Its model was removed. Nothing is sent until the user chooses another."""
        return self.model is None and self.model_id != NO_MODEL

    @property
    def meter(self) -> Meter:
        return self.compactor().meter([self.model.model] if self.model else None)

    def compactor(self, client: Client | None = None) -> Compactor:
        """For this chat's policy. All chats' compactors share their caches, so no turn reads a message twice."""
        return _SHARED.variant(self.policy, client)

    @property
    def rule_count(self) -> int:
        """How many messages make up the system prompt. The engine's state counts from the one after them."""
        roles = (message["role"] for message in self.messages)
        return sum(1 for _ in takewhile(("system", "developer").__contains__, roles))

    @property
    def unanswered(self) -> bool:
        return bool(self.messages) and self.messages[-1]["role"] in ("user", "tool")


def load_chat(id: int, model_id: str | None = None) -> Chat:
    """The chat with this `id`, or a new one for 0. It has its own model, unless `model_id` names another."""
    store, models = open_store(), my_models()
    # Asked first: whatever a job that has ended wrote is then in what is read below.
    working = bool((job := jobs.find(JOB, str(id))) and job.running)
    entry = store.conversations.entry(id)
    if model_id is None:
        model_id = store.results.get(MODEL_CHOICE, str(id))
    if model_id is None:
        model_id = next(
            wish for wish in (store.settings.get(MODEL_CHOICE), *models, NO_MODEL) if wish in (NO_MODEL, *models)
        )
    policy, endpoint = (
        with_limits(working_policy(), [model_id]),
        models[model_id].endpoint if model_id in models else None,
    )
    if endpoint is None and policy.summarizer == "current":
        policy = policy.replace(summarizer="builtin")
    chat = Chat(store, entry, policy, model_id, endpoint, lookups=store.settings.get(_LOOKUPS, False))
    if entry is None:
        return chat
    state = store.chats.state(id) if policy.summarizes else store.results.get(WINDOW_STATE, str(id))
    return replace(chat, messages=conversation_of(entry).messages, state=state, working=working)


def use_model(id: int, model_id: str) -> None:
    """For this chat, and for those that have not chosen one yet."""
    store = open_store()
    store.settings.put(MODEL_CHOICE, model_id)
    if id:
        store.results.put(MODEL_CHOICE, str(id), model_id, conversation=id)


def offer_lookups(on: bool) -> None:
    open_store().settings.put(_LOOKUPS, on)


def said(role: str, text: str, model: str = "") -> ChatMessage:
    return stamped({"role": role, "content": text}, model)


def stamped(message: ChatMessage, model: str = "") -> ChatMessage:
    """With the time, and the name of the `model` that wrote it."""
    stamp = {"timestamp": datetime.now().astimezone().isoformat(timespec="seconds")}
    return message | stamp | ({"model": model} if model else {})
