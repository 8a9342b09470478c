"""What the engine returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from compactlab.engine.budget import Budget
from compactlab.engine.state import State
from compactlab.models.calls import ChatMessage, Reply, Request
from compactlab.text import counted, token_count

Status = Literal["compacted", "skipped", "failed"]
Fate = Literal["system", "pending", "kept", "condensed", "summarized", "recalled", "dropped"]


@dataclass(frozen=True)
class SummaryCall:
    request: Request
    reply: Reply


@dataclass(frozen=True)
class Outcome:
    status: Status
    reason: str
    calls: tuple[SummaryCall, ...] = ()
    """The summarizer's answered calls, for counting their cost."""
    restored: tuple[str, ...] = ()
    """Values that the model's summary dropped and the fact guard appended."""
    invented: tuple[str, ...] = ()
    """Values in the model's summary that the conversation does not hold."""
    warnings: tuple[str, ...] = ()
    kept: int = 0
    """How many messages are sent whole, the input included."""
    left_out: int = 0
    """How many are not: they were summarized, shortened or dropped, now or on an earlier turn."""
    crowded: bool = False
    """Whether the budget kept fewer recent messages than `keep_recent` asks for."""
    overrun: int = 0
    """By how many tokens the context exceeds its history budget."""


@dataclass(frozen=True)
class Tokens:
    """A request's tokens, part by part."""

    system: int
    tools: int
    knowledge: int
    summary: int
    recalled: int
    recent: int
    question: int
    """The input: the user's latest message, and the newest tool step."""
    tokenizer: str
    exact: bool
    """Whether the tokenizer is the target model's own; otherwise every figure is an estimate."""

    @property
    def history(self) -> int:
        """What `history_tokens` caps."""
        return self.summary + self.recalled + self.recent + self.question

    @property
    def total(self) -> int:
        return self.system + self.tools + self.knowledge + self.history


@dataclass(frozen=True)
class Context:
    messages: list[ChatMessage]
    """OpenAI chat dicts, ready to send."""
    state: State | None
    """Plain JSON, to store with the conversation and pass back. None while there is nothing to remember."""
    outcome: Outcome
    tokens: Tokens
    budget: Budget
    summary: str = ""
    sources: list[tuple[int, ...]] = field(default_factory=list, repr=False)
    """For each of `messages`, the indexes of the caller's messages that it is made of. Empty for the engine's own."""
    _fates: Callable[[], list[Fate]] = field(default=list, repr=False, compare=False)

    @cached_property
    def fates(self) -> list[Fate]:
        """What became of each message of the history."""
        return self._fates()

    def _repr_html_(self) -> str:
        from compactlab.display.messages import notebook_html

        outcome, notes = self.outcome, (self.outcome.reason, *self.outcome.warnings)
        return notebook_html(outcome.status.capitalize(), self._size(), self.messages, notes, vars(self.tokens))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """A notebook stores this beside the HTML. The plain repr would hold every message."""
        printer.text(f"<Context {self.outcome.status}: {self._size()}>")

    def _size(self) -> str:
        return f"{counted(len(self.messages), 'message')} · {token_count(self.tokens.total, self.tokens.exact)}"
