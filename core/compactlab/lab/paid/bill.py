"""What a run has sent and paid."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, fields

from compactlab.text import cost_text, counted, dollars


@dataclass(kw_only=True, repr=False)
class Bill:
    """A result that can cost money inherits these fields. `calls + unanswered` is every request that was sent."""

    calls: int = 0
    """The requests that a model answered."""
    unanswered: int = 0
    """The requests that failed, were cancelled on their way, or are still under way. Each retry is one."""
    reused: int = 0
    """The requests that a stored reply answered, for nothing."""
    input_tokens: int = 0
    output_tokens: int = 0
    """Thinking is included."""
    spent: float = 0.0
    """Dollars for the answered calls whose model has a price."""
    spent_on: dict[str, float] = field(default_factory=dict)
    """The same dollars by purpose, such as "answers" and "summaries"."""
    unpriced: list[str] = field(default_factory=list)
    """The models that answered and have no known price."""
    assumed: list[str] = field(default_factory=list)
    """The models that were priced as their vendor's, though they are at another URL."""

    def add_bill(self, other: "Bill") -> None:
        for name in ("calls", "unanswered", "reused", "input_tokens", "output_tokens", "spent"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.spent_on = dict(Counter(self.spent_on) + Counter(other.spent_on))
        self.unpriced = sorted({*self.unpriced, *other.unpriced})
        self.assumed = sorted({*self.assumed, *other.assumed})

    def set_bill(self, other: "Bill") -> None:
        for each in fields(Bill):
            setattr(self, each.name, getattr(other, each.name))

    def bill_text(self) -> str:
        """Empty if no model was involved."""
        sentences = []
        if self.calls:
            tokens = f"{self.input_tokens:,} tokens in and {self.output_tokens:,} out"
            total = total_cost(self.spent, self.assumed, self.unpriced)
            sentences.append(f"In total: {counted(self.calls, 'call')}, {tokens}, {total}.")
        if len(self.spent_on) > 1:
            parts = ", ".join(f"{dollars(cost)} for {purpose}" for purpose, cost in self.spent_on.items())
            sentences.append(f"That is {parts}.")
        if self.unanswered:
            sentences.append(
                f"{counted(self.unanswered, 'request')} got no reply. "
                "A provider may still bill one that timed out or was cancelled."
            )
        if self.reused and not self.calls:
            sentences.append("The replies were stored already, so nothing was spent.")
        return " ".join(sentences)


def total_cost(amount: float, assumed: Collection[str], unpriced: Collection[str], about: str = "") -> str:
    """`amount` covers the models that have a price, even an `assumed` one."""
    known = [about + cost_text(amount, bool(assumed))] if amount or not unpriced else []
    return " plus ".join(known + ([f"an unknown price for {', '.join(unpriced)}"] if unpriced else []))
