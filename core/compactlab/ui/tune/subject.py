"""What a policy is tried on: a conversation, with the question and the knowledge that the user gave it on Tune."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from compactlab.engine.compactor import Compactor
from compactlab.engine.context import Context
from compactlab.engine.conversation import Conversation
from compactlab.engine.history import History
from compactlab.engine.policy import Policy
from compactlab.models.calls import ChatMessage, Client
from compactlab.store import Store, open_store
from compactlab.store.conversations import Entry
from compactlab.ui.chosen import conversation_of

_KIND = "tune-inputs"


@dataclass(frozen=True)
class Subject:
    """Equal subjects give equal contexts, so one can key a cache."""

    store: Store
    entry: Entry
    conversation: Conversation = field(compare=False)
    question: str = ""
    knowledge: str = ""
    now: bool = True
    """Whether to run /compact, or to leave it to the triggers as production does."""

    @cached_property
    def messages(self) -> list[ChatMessage]:
        history = self.conversation.messages
        return [*history, {"role": "user", "content": self.question}] if self.question else history

    @property
    def passages(self) -> list[str]:
        return [passage.strip() for passage in re.split(r"\n\s*\n", self.knowledge) if passage.strip()]

    def build(self, policy: Policy, client: Client) -> Context:
        compactor = Compactor(policy, client)
        make = compactor.compact if self.now else compactor.build
        return make(self.messages, tools=self.conversation.tools, knowledge=self.passages)


def subject_of(entry: Entry, policy: Policy) -> Subject:
    """A mode that shows nothing without a question is given the conversation's first follow-up."""
    store, conversation = open_store(), conversation_of(entry)
    inputs = store.results.get(_KIND, str(entry.id)) or {}
    if policy.mode in ("single_turn", "hybrid") and "question" not in inputs and conversation.probes:
        history = History(conversation.messages)
        if history.pending == len(history):
            inputs["question"] = conversation.probes[0].question
    return Subject(store, entry, conversation, **inputs)


def change_subject(entry: Entry, **inputs: Any) -> None:
    store, key = open_store(), str(entry.id)
    with store.transaction():
        store.results.put(_KIND, key, (store.results.get(_KIND, key) or {}) | inputs, conversation=entry.id)
