"""The contexts that a policy gives in the course of one conversation."""

import re
import threading
from collections.abc import Callable, Iterator
from typing import Literal

from compactlab.engine.compactor import Compactor
from compactlab.engine.context import Context
from compactlab.engine.conversation import Conversation, Probe
from compactlab.engine.policy import Policy
from compactlab.engine.state import State
from compactlab.errors import CompactlabError
from compactlab.lab.paid.cancelling import check_running
from compactlab.lab.paid.conversation_client import ConversationClient
from compactlab.models.calls import ChatMessage, Client, Endpoint

Method = Literal["turns", "compact", "first"]
METHODS: dict[Method, str] = {
    "turns": "turn by turn, as production runs",
    "compact": "/compact just before the question",
    "first": "one first compaction, with no earlier state",
}

_HAN = re.compile("[\u4e00-\u9fff]")

Moment = tuple[int, str | None]
"""After this many messages, with this question added, if any."""


class CompactionFailedError(CompactlabError):
    """A failed compaction sends the whole history, which must not be scored as the policy's work."""


def calls_a_model(policy: Policy) -> bool:
    embeds = policy.embedding is not None and Policy.applies("embedding", policy.mode)
    return embeds or (policy.summarizes and policy.summarizer != "builtin")


def without_models(policy: Policy) -> Policy:
    return policy.replace(summarizer="builtin", embedding=None)


def variant(compactor: Compactor, policy: Policy, client: Client | None = None) -> Compactor:
    return compactor.variant(policy, client)


def models_called(policy: Policy) -> list[Endpoint]:
    """Those that the policy names itself. `current` is whichever model answers."""
    named = [policy.summarizer] * policy.summarizes + [policy.embedding] * Policy.applies("embedding", policy.mode)
    return [endpoint for endpoint in named if isinstance(endpoint, Endpoint)]


def request_points(conversation: Conversation) -> list[int]:
    """Where the application called its model: before each reply, and at the end if a question is waiting."""
    roles = [message["role"] for message in conversation.messages] + ["assistant"]
    return [at for at in range(1, len(roles)) if roles[at] == "assistant" and roles[at - 1] in ("user", "tool")]


def moment_of(probe: Probe, conversation: Conversation, asked: bool) -> Moment:
    """Unless a model is `asked`, a question made from a sentence is not sent: its words would lead recall straight
    to the answer. Hindsight is then judged at the logged turn, and the guard at a turn that asks for nothing.
    """
    upto = len(conversation.messages) if probe.upto is None else probe.upto
    if asked or probe.origin in ("user", "model"):
        return upto, probe.question
    if probe.origin == "hindsight":
        return upto, None
    return upto, "请继续。" if _HAN.search(probe.question) else "Please go on."


class Walk:
    """Moves forward through a conversation, carrying the state as a back end would. Setting `stop` ends it.

    `on_compaction` is given each context that was compacted on the way.
    """

    def __init__(
        self,
        compactor: Compactor,
        conversation: Conversation,
        method: Method = "turns",
        model: Endpoint | None = None,
        stop: threading.Event | None = None,
        on_compaction: Callable[[Context], object] = lambda context: None,
    ) -> None:
        self._compactor, self._conversation, self._model = compactor, conversation, model
        self._method, self._stop = method, stop or threading.Event()
        self._on_compaction = on_compaction
        self._points = request_points(conversation)[::-1]
        self.sizes: list[int] = []
        """The tokens of each request that has been made."""
        self._state: State | None = None
        self._last: tuple[int, Context] | None = None

    def turns(self, upto: int | None = None) -> Iterator[tuple[int, Context]]:
        """Each request that has not been made yet, with the number of messages before it."""
        while self._points and (upto is None or self._points[-1] <= upto):
            point = self._points[-1]
            context = self._build(self._conversation.messages[:point], self._state)
            self._points.pop()
            self.sizes.append(context.tokens.total)
            self._state, self._last = context.state, (point, context)
            yield self._last

    def at(self, moment: Moment) -> Context:
        """Ask for moments in order. A question leaves no trace in the state."""
        upto, question = moment
        messages, state = self._conversation.messages[:upto], None
        if self._method == "turns" and self._compactor.policy.summarizes:
            for _ in self.turns(upto):
                pass
            if question is None and self._last and self._last[0] == upto:
                return self._last[1]
            state = self._state
        elif self._method == "compact" and self._compactor.policy.summarizes:
            if not self._last or self._last[0] != upto:
                self._last = upto, self._build(messages, None, now=True)
            state = self._last[1].state
        return self._build([*messages, {"role": "user", "content": question}] if question else messages, state)

    def _build(self, messages: list[ChatMessage], state: State | None, now: bool = False) -> Context:
        check_running(self._stop)
        make = self._compactor.compact if now else self._compactor.build
        context = make(messages, state, model=self._model, tools=self._conversation.tools)
        if context.outcome.status == "failed":
            check_running(self._stop)
            calls = context.outcome.calls
            if calls and isinstance(client := self._compactor.client, ConversationClient) and not client.failure:
                # The engine turned this reply down. Left in the store, it would fail every retry.
                client.caller.forget(calls[-1].request)
            raise CompactionFailedError(f"The summary failed. {context.outcome.reason}")
        if context.outcome.status == "compacted":
            self._on_compaction(context)
        return context


def in_order(moment: Moment) -> tuple[int, str]:
    return moment[0], moment[1] or ""
