"""What a policy is tried on: one request of a conversation, with the question and the knowledge given on Tune."""

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import streamlit as st

from compactlab.engine.compactor import Compactor
from compactlab.engine.context import Context
from compactlab.engine.conversation import Conversation
from compactlab.engine.history import read_message
from compactlab.engine.policy import Policy
from compactlab.engine.state import State
from compactlab.lab.turn_by_turn import request_points
from compactlab.models.calls import ChatMessage, Client
from compactlab.store import Store, open_store
from compactlab.store.conversations import Entry
from compactlab.ui.shared.chosen_conversation import OpenConversation, opened

T = TypeVar("T")

_KIND = "tune-inputs"
_REQUEST = "tune-request-shown"


@dataclass(frozen=True)
class Subject:
    """Equal subjects give equal contexts, so one can key a cache."""

    store: Store
    entry: Entry
    source: OpenConversation = field(compare=False)
    question: str = ""
    knowledge: str = ""
    now: bool = False
    """Whether to run /compact, in place of what production would do by itself."""
    request: int | None = None
    """Which request is shown, from 0. None is the last."""

    @property
    def conversation(self) -> Conversation:
        return self.source.conversation

    @cached_property
    def points(self) -> list[int]:
        """For each request in the log, how many messages came before it."""
        return self.remembered("points", lambda: request_points(self.conversation))

    @property
    def requests(self) -> int:
        """Those in the log, and one more after its end if there is a question to ask or a last reply to compact."""
        ends_on_reply = self.points[-1:] != [len(self.conversation.messages)]
        return len(self.points) + bool(self.question or not self.points or (self.now and ends_on_reply))

    @property
    def index(self) -> int:
        return self.requests - 1 if self.request is None else min(self.request, self.requests - 1)

    @property
    def is_logged(self) -> bool:
        return self.index < len(self.points)

    @cached_property
    def history(self) -> list[ChatMessage]:
        """The conversation up to the request that is shown."""
        return self.conversation.messages[: self.points[self.index] if self.is_logged else None]

    @cached_property
    def messages(self) -> list[ChatMessage]:
        asks = self.question and not self.is_logged
        return [*self.history, {"role": "user", "content": self.question}] if asks else self.history

    @property
    def passages(self) -> list[str]:
        return [passage.strip() for passage in re.split(r"\n\s*\n", self.knowledge) if passage.strip()]

    @cached_property
    def tool_names(self) -> list[str]:
        """The tools that the conversation calls."""
        steps = (message for message in self.conversation.messages if message.get("tool_calls"))
        calls = (call for message in steps for call in read_message(message).calls)
        return self.remembered("tools", lambda: sorted({call.name for call in calls}))

    def remembered(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Kept for as long as the conversation is open and unchanged."""
        value: T = self.source.worked_out.get(key, compute)
        return value

    def compactor(self, policy: Policy, client: Client | None = None) -> Compactor:
        return self.source.compactor.variant(policy, client)

    def build(self, policy: Policy, client: Client, state: State | None = None) -> Context:
        compactor = self.compactor(policy, client)
        make = compactor.compact if self.now else compactor.build
        return make(self.messages, state, tools=self.conversation.tools, knowledge=self.passages)


def subject_of(entry: Entry) -> Subject:
    """A conversation that ends on a reply is given its first follow-up as the next question."""
    store, source = open_store(), opened(entry)
    inputs, conversation = store.results.get(_KIND, str(entry.id)) or {}, source.conversation
    follow_ups = [probe.question for probe in conversation.probes if probe.upto is None]
    if follow_ups and conversation.messages and conversation.messages[-1]["role"] == "assistant":
        inputs.setdefault("question", follow_ups[0])
    return Subject(store, entry, source, **inputs, request=st.session_state.get(_REQUEST, {}).get(entry.id))


def change_subject(entry: Entry, **inputs: Any) -> None:
    store, key = open_store(), str(entry.id)
    with store.transaction():
        store.results.put(_KIND, key, (store.results.get(_KIND, key) or {}) | inputs, conversation=entry.id)


def go_to_request(entry: Entry, request: int | None) -> None:
    """For this tab only. None is the last request."""
    st.session_state[_REQUEST] = {entry.id: request}
