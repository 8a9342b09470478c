"""What a replay found."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from itertools import accumulate
from statistics import fmean

from compactlab.engine.conversation import ProbeOrigin
from compactlab.engine.policy import Policy
from compactlab.lab.naming import title_of
from compactlab.lab.paid.bill import Bill
from compactlab.lab.results import Result, Row, rough_dollars
from compactlab.lab.turn_costs import Turn
from compactlab.models.calls import Usage
from compactlab.models.catalog import Prices
from compactlab.text import counted

ANY_MODEL = "No model"
ESTIMATED = (
    "The policy's own model was not called. The cost of its calls is an estimate that leaves out thinking, "
    "and the facts shown are those of the built-in summary."
)


@dataclass(frozen=True)
class FactLife:
    """Turns count requests, from 1."""

    value: str
    source: ProbeOrigin
    said: int
    """The first turn that could hold it."""
    gaps: list[tuple[int, int]]
    """The first and last turn of each stretch in which the context lacked it."""


@dataclass(frozen=True)
class Trace:
    """One conversation on one model."""

    title: str
    digest: str
    model: str
    exact: bool
    turns: list[Turn]
    facts: list[FactLife]
    prices: Prices | None
    price_assumed: bool = False
    """That of the model or of its summarizer."""

    def cumulative(self, full: bool = False) -> list[float] | None:
        costs = [turn.full_cost if full else turn.cost for turn in self.turns]
        return None if None in costs else list(accumulate(cost or 0.0 for cost in costs))

    def uncached(self, full: bool = False) -> float:
        """The total with no prompt cache, as when users pause for long or switch models. Unknown prices count 0."""
        usages = (Usage(turn.full_tokens if full else turn.tokens, turn.reply_tokens) for turn in self.turns)
        summaries = 0 if full else sum(turn.summary_cost or 0 for turn in self.turns)
        return sum(map(self.prices.cost, usages)) + summaries if self.prices else 0

    @property
    def pays_from(self) -> int | None:
        """The turn from which the running total stays below that of sending everything. Unpriced, it is in tokens."""
        ours, full = self.cumulative(), self.cumulative(full=True)
        if ours is None or full is None:
            ours = list(accumulate(float(turn.tokens) for turn in self.turns))
            full = list(accumulate(float(turn.full_tokens) for turn in self.turns))
        behind = max((at for at in range(len(ours)) if ours[at] >= full[at] - 1e-12), default=-1)
        return behind + 2 if behind + 1 < len(ours) else None


@dataclass(repr=False)
class ReplayResult(Result, Bill):
    policy: Policy
    traces: list[Trace]
    estimated: bool = False
    """Whether the policy's own model calls were estimated and not made."""
    missing: list[str] = field(default_factory=list)
    """For each conversation and model that has no trace, the reason."""

    @property
    def unfinished(self) -> bool:
        return bool(self.missing)

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(trace.model for trace in self.traces))

    def per_thousand(self, model: str, full: bool = False) -> float | None:
        """Dollars for 1,000 conversations like these."""
        totals = [trace.cumulative(full) for trace in self.traces if trace.model == model]
        return None if None in totals else 1000 * fmean(total[-1] for total in totals if total)

    def headline(self) -> str:
        count = counted(len({trace.title for trace in self.traces}), "conversation")
        return f"{title_of(self.policy)}, turn by turn on {count}, against sending everything."

    def notes(self) -> list[str]:
        notes = ["Costs include the replies, any summary calls, and the discount of a prompt cache that stays warm."]
        notes += [ESTIMATED] * self.estimated + [self.bill_text()] * bool(self.bill_text())
        return notes + [f"{counted(n, 'replay')} did not finish. {why}" for why, n in Counter(self.missing).items()]

    def overview(self) -> list[Row]:
        rows = []
        for model in self.models:
            traces = [trace for trace in self.traces if trace.model == model]
            turns, mark = [turn for trace in traces for turn in trace.turns], "" if traces[0].exact else "≈ "
            ours, full = self.per_thousand(model), self.per_thousand(model, full=True)
            cold, cold_full = (sum(trace.uncached(whole) for trace in traces) for whole in (False, True))
            paying = sorted(turn for trace in traces if (turn := trace.pays_from))
            pays = f"turn {paying[len(paying) // 2]}" if paying else "never"
            pays += f", in {len(paying)} of {len(traces)}" if paying and len(traces) > 1 else ""
            rows.append(
                {
                    "Model": model,
                    "Mean tokens": f"{mark}{fmean(turn.tokens for turn in turns):,.0f}",
                    "Mean tokens, full history": f"{mark}{fmean(turn.full_tokens for turn in turns):,.0f}",
                    "Cost of 1,000 conversations": rough_dollars(ours, any(trace.price_assumed for trace in traces)),
                    "Cost, full history": rough_dollars(full),
                    "Change in cost": f"{ours / full - 1:+.0%}" if ours is not None and full else "–",
                    "Change with no cache": f"{cold / cold_full - 1:+.0%}" if ours is not None and cold_full else "–",
                    "Pays off from": pays + (" (in tokens)" if ours is None and paying else ""),
                }
            )
        return rows

    def rows(self) -> list[Row]:
        return [
            {"conversation": trace.title, "model": trace.model, "turn": number, **asdict(turn)}
            | {"lost": " | ".join(fact.value for fact in trace.facts if any(number == gap[0] for gap in fact.gaps))}
            | {"price_assumed": trace.price_assumed}
            for trace in self.traces
            for number, turn in enumerate(trace.turns, 1)
        ]
