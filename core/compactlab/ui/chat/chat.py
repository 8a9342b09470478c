"""One chat as it stands, with the policy and the model that its next turn will use."""

from dataclasses import dataclass, field
from datetime import datetime

from compactlab.engine.policy import Policy
from compactlab.engine.state import State
from compactlab.engine.tokens import Meter
from compactlab.models.calls import ChatMessage, Endpoint
from compactlab.store import Store, open_store
from compactlab.store.conversations import Entry
from compactlab.ui import jobs
from compactlab.ui.chosen import conversation_of
from compactlab.ui.registry import my_models, with_limits
from compactlab.ui.working import working_policy

JOB = "chat"
"""The kind of a chat's job. Its key is the chat's id, so a chat does one thing at a time, in however many tabs."""
NO_MODEL = ""
_MODEL = "chat_model"


@dataclass(frozen=True)
class Chat:
    store: Store
    entry: Entry | None
    """None for a new chat, which is stored with its first message."""
    policy: Policy
    model: Endpoint | None
    """None while the user types both sides."""
    messages: list[ChatMessage] = field(default_factory=list)
    state: State | None = None
    working: bool = False
    """Whether a job was running when the rest was read."""

    @property
    def id(self) -> int:
        return self.entry.id if self.entry else 0

    @property
    def meter(self) -> Meter:
        return Meter.for_models(self.policy, [self.model.model] if self.model else self.policy.target_models)

    @property
    def unanswered(self) -> bool:
        return bool(self.messages) and self.messages[-1]["role"] in ("user", "tool")


def load_chat(id: int, model: str | None = None) -> Chat:
    store, models = open_store(), my_models()
    # Asked first: whatever a job that has ended wrote is then in what is read below.
    working = bool((job := jobs.find(JOB, str(id))) and job.running)
    entry = store.conversations.entry(id)
    wishes = (model, store.results.get(_MODEL, str(id)), store.settings.get(_MODEL), *models, NO_MODEL)
    name = next(name for name in wishes if name in (NO_MODEL, *models))
    policy = with_limits(working_policy(), [name])
    if name == NO_MODEL and policy.summarizer == "current":
        policy = policy.replace(summarizer="builtin")
    endpoint = models[name].endpoint if name != NO_MODEL else None
    if entry is None:
        return Chat(store, None, policy, endpoint)
    return Chat(store, entry, policy, endpoint, conversation_of(entry).messages, store.chats.state(id), working)


def use_model(id: int, name: str) -> None:
    """For this chat, and for those that have not chosen one yet."""
    store = open_store()
    store.settings.put(_MODEL, name)
    if id:
        store.results.put(_MODEL, str(id), name, conversation=id)


def said(role: str, text: str, model: str = "") -> ChatMessage:
    message = {"role": role, "content": text, "timestamp": datetime.now().astimezone().isoformat(timespec="seconds")}
    return message | {"model": model} if model else message
