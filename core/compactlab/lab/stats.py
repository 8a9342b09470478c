"""Shares and differences with 95% intervals. Probes of one conversation rise and fall together, so it is the unit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import pvariance
from typing import Literal

_Z = 1.96
_T_FOR_FEW = {1: 12.706, 2: 4.303, 3: 3.182}

Call = Literal["better", "worse", "too close to call"]


@dataclass(frozen=True)
class Share:
    hits: int = 0
    total: int = 0

    @property
    def rate(self) -> float | None:
        return self.hits / self.total if self.total else None

    def __add__(self, other: "Share") -> "Share":
        return Share(self.hits + other.hits, self.total + other.total)

    def __str__(self) -> str:
        return f"{percent(self.rate)} ({self.hits:,}/{self.total:,})" if self.total else "–"


@dataclass(frozen=True)
class Difference:
    """In shares of probes. One conversation gives no interval."""

    mean: float
    margin: float | None
    conversations: int

    @property
    def call(self) -> Call:
        if self.margin is None or abs(self.mean) <= self.margin:
            return "too close to call"
        return "better" if self.mean > 0 else "worse"

    @property
    def interval(self) -> tuple[float, float] | None:
        return None if self.margin is None else (max(self.mean - self.margin, -1), min(self.mean + self.margin, 1))

    def __str__(self) -> str:
        if self.interval is None:
            return f"{self.mean * 100:+.0f} points (one conversation)"
        return f"{self.mean * 100:+.0f} points ({self.interval[0] * 100:+.0f} to {self.interval[1] * 100:+.0f})"


def paired_difference(conversations: Sequence[Sequence[int]]) -> Difference:
    """For each conversation, each probe's 1 where only the first policy was right, -1 where only the second, or 0."""
    groups = [group for group in conversations if group]
    count, total = len(groups), sum(map(len, groups))
    mean = sum(map(sum, groups)) / max(total, 1)
    if count < 2:
        return Difference(mean, None, count)
    # The jackknife: leaving each conversation out in turn shows when one of them decides the result.
    without = [(mean * total - sum(group)) / (total - len(group)) for group in groups]
    clustered = (count - 1) * pvariance(without)
    # A few conversations can agree by luck. The spread is never taken as less than that of the probes themselves.
    discordant = sum(abs(value) for group in groups for value in group) + 1
    independent = (discordant / (total + 2) - (mean * total / (total + 2)) ** 2) / (total + 2)
    return Difference(mean, _student(count - 1) * math.sqrt(max(clustered, independent)), count)


def percent(rate: float | None) -> str:
    """Rounded down, so that a score below a goal never reads as the goal."""
    return "–" if rate is None else f"{math.floor(rate * 100 + 1e-9)}%"


def _student(freedom: int) -> float:
    """The 97.5% point of Student's t, by Fisher's expansion."""
    terms = ((_Z**3 + _Z) / 4, (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96, (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3) / 384)
    return _T_FOR_FEW.get(freedom) or _Z + sum(term / freedom**power for power, term in enumerate(terms, 1))
