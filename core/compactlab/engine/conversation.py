"""A conversation as readers, the store and the lab pass it around."""

from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from compactlab.batching import digest_of
from compactlab.models.calls import ChatMessage
from compactlab.text import counted, shorten

ProbeOrigin = Literal["user", "guard", "model", "hindsight", "rule", "correction"]


@dataclass(frozen=True)
class Probe:
    """A question whose answer lies earlier in a conversation."""

    question: str
    answers: tuple[str, ...]
    """Any one of these is right."""
    outdated: tuple[str, ...] = ()
    """Answers that were right once."""
    source: int | None = None
    """The index of the message that holds the answer."""
    origin: ProbeOrigin = "user"
    upto: int | None = None
    """It is asked after this many messages; None is after them all."""


@dataclass(frozen=True)
class Conversation:
    messages: list[ChatMessage]
    """OpenAI chat dicts, with optional `name`, `timestamp` (ISO 8601) and `model`."""
    title: str = ""
    source: str = ""
    """The name of the format that it was read from."""
    tools: list[dict[str, Any]] = field(default_factory=list)
    probes: tuple[Probe, ...] = ()
    notes: tuple[str, ...] = ()
    """What a reader should know, such as an encrypted compaction that hides earlier turns."""
    synthetic: bool = False

    @cached_property
    def digest(self) -> str:
        """Equal for equal messages, whatever the title."""
        return digest_of(self.messages)

    def to_openai(self) -> list[ChatMessage]:
        return deepcopy(self.messages)

    def _repr_html_(self) -> str:
        from compactlab.display.messages import notebook_html

        details = [counted(len(self.messages), "message"), self.source, "synthetic" if self.synthetic else ""]
        return notebook_html(self.title or "Conversation", " · ".join(filter(None, details)), self.messages, self.notes)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """A notebook stores this beside the HTML. The plain repr would hold every message."""
        printer.text(f"<Conversation {shorten(self.title)!r}: {counted(len(self.messages), 'message')}>")
