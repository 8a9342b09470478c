"""One arm on one conversation: its summary, and the figures that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from compactlab.lab.stats import Difference, Share, paired_difference
from compactlab.lab.summaries.summary import Summary

Place = Literal["recent", "own", "guard", "lost"]
"""Where a fact is: in a message that is sent whole, in the summarizer's own text, only in added quotes, or nowhere."""
Status = Literal["written", "unusable", "short", "opaque", "error", "waiting"]
"""`unusable` is the summarizer's own failure, and scores nothing. The four after it are not scored."""


@dataclass(frozen=True)
class PlacedFact:
    text: str
    kind: str
    source: int
    place: Place


@dataclass
class Trial:
    conversation: int
    policy: str
    status: Status = "waiting"
    reason: str = ""
    """Why there is no summary to score."""
    summary: Summary = field(default_factory=Summary)
    facts: list[PlacedFact] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)
    """The old values that the context holds without the value that replaced them."""
    same_language: bool | None = None
    tokens: int | None = None
    """Of the summarizer's own text."""
    context_tokens: int | None = None
    exact: bool = False
    cost: float | None = 0.0
    price_assumed: bool = False
    seconds: float = 0.0
    decay: list[Share] = field(default_factory=list)
    """After each of several compactions, how many of the facts that the first one covered are in its own text."""

    @property
    def scored(self) -> bool:
        return self.status in ("written", "unusable")

    @property
    def sound(self) -> bool:
        return not (self.summary.false or self.summary.leaked)

    @property
    def score(self) -> float:
        """For ranking. A lie is worse than silence, and a leak is worse than a lie."""
        return (kept([self], "own").rate or 0) - bool(self.summary.false) - 2 * bool(self.summary.leaked)


def kept(trials: Sequence[Trial], *places: Place, kind: str | None = None) -> Share:
    """Of the facts that only a summary could keep, those in one of these places."""
    older = [f for trial in trials for f in trial.facts if f.place != "recent" and kind in (None, f.kind)]
    return Share(sum(fact.place in places for fact in older), len(older))


def gain(ours: Sequence[Trial], theirs: Sequence[Trial]) -> Difference:
    """In facts kept without the guard, conversation by conversation. A summary that lies or leaks keeps none."""

    def counts(trial: Trial, fact: PlacedFact) -> bool:
        return fact.place == "recent" or (fact.place == "own" and trial.sound)

    return paired_difference(
        [
            [
                counts(one, a) - counts(other, b)
                for a, b in zip(one.facts, other.facts, strict=True)
                if not a.place == b.place == "recent"
            ]
            for one, other in zip(ours, theirs, strict=True)
            if one.scored and other.scored
        ]
    )
