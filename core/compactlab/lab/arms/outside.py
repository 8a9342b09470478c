"""A way to compact that is not this engine's."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from compactlab.engine.compactor import Compactor
from compactlab.engine.context import Context, Fate, Outcome
from compactlab.engine.conversation import Conversation
from compactlab.engine.state import State
from compactlab.lab.paid.conversation_client import ConversationClient
from compactlab.lab.presence import text_of
from compactlab.models.calls import ChatMessage, Endpoint, Request


@dataclass(frozen=True)
class Compacted:
    messages: list[ChatMessage]
    """As far as they can be read."""
    native: State | None = None
    """What has to be sent in their place, in the vendor's own form."""


class OutsideArm(ABC):
    opaque = False
    """Whether its summary cannot be read, so that only answers can be graded."""
    readers = "Any model"

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    def endpoints(self) -> list[Endpoint]:
        return []

    @abstractmethod
    def compact(self, messages: list[ChatMessage], conversation: Conversation, client: ConversationClient) -> Compacted:
        """`messages` are those of the conversation so far, and may end with a question."""

    def can_be_read_by(self, model: Endpoint) -> bool:
        return True

    def request(self, context: Context, model: Endpoint, max_tokens: int) -> Request:
        return Request(model, context.messages, max_tokens)

    def context(
        self,
        messages: list[ChatMessage],
        conversation: Conversation,
        client: ConversationClient,
        whole: Compactor,
        model: Endpoint | None = None,
        before: Context | None = None,
    ) -> Context:
        """`whole` is in the mode `full`. It counts the tokens, and adapts the messages to the model.

        With `before`, the arm is given that earlier context and the messages since, as it would be in a long chat.
        """
        given = [*before.messages, *messages[len(before.fates) :]] if before else messages
        compacted = self.compact(given, conversation, client)
        built = whole.build(compacted.messages, model=model, tools=conversation.tools)
        said, sent = set(map(text_of, messages)), set(map(text_of, compacted.messages))
        written = [
            text for text in map(text_of, compacted.messages) if text not in said and any(map(str.isalnum, text))
        ]
        fates: list[Fate] = ["kept" if text_of(message) in sent else "summarized" for message in messages]
        outcome = Outcome("compacted" if said != sent else "skipped", "")
        summary = "\n\n".join(written)
        return Context(built.messages, compacted.native, outcome, built.tokens, built.budget, summary, [], fates.copy)


def readers_of(arm: object, models: Sequence[tuple[str, Endpoint]] = ()) -> str:
    """Which models can read what it sends, and which of these labelled `models` cannot."""
    if not isinstance(arm, OutsideArm):
        return OutsideArm.readers
    unable = [label for label, endpoint in models if not arm.can_be_read_by(endpoint)]
    return arm.readers + f", so not {', '.join(unable)}" * bool(unable)
