"""A policy run turn by turn, as production would run it: tokens, lost facts and cost."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import accumulate
from statistics import fmean

from compactlab.engine.compactor import Compactor
from compactlab.engine.context import Context
from compactlab.engine.conversation import Conversation, ProbeOrigin
from compactlab.engine.policy import Policy
from compactlab.errors import InputError
from compactlab.lab.ledger import Ledger, Turn
from compactlab.lab.naming import describe, distinct, titles
from compactlab.lab.paid.caller import Caller, Model, ReplyCache
from compactlab.lab.paid.estimate import Estimate, Rehearsal
from compactlab.lab.presence import Presence
from compactlab.lab.probes import collect
from compactlab.lab.results import Result, Row, rough_dollars
from compactlab.lab.walking import Walk, calls_a_model, request_points
from compactlab.lab.workers import Progress
from compactlab.models.calls import Endpoint, Usage
from compactlab.models.catalog import Prices
from compactlab.text import counted

ANY_MODEL = "No model"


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
        tokens = sum(turn.full_tokens if full else turn.tokens for turn in self.turns)
        usage = Usage(tokens, sum(turn.reply_tokens for turn in self.turns))
        summaries = 0 if full else sum(turn.summary_cost or 0 for turn in self.turns)
        return self.prices.cost(usage) + summaries if self.prices else 0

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
class ReplayResult(Result):
    policy: Policy
    traces: list[Trace]

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(trace.model for trace in self.traces))

    def per_thousand(self, model: str, full: bool = False) -> float | None:
        """Dollars for 1,000 conversations like these."""
        totals = [trace.cumulative(full) for trace in self.traces if trace.model == model]
        return None if None in totals else 1000 * fmean(total[-1] for total in totals if total)

    def headline(self) -> str:
        count = counted(len(self.traces) // len(self.models), "conversation")
        return f"{describe(self.policy).capitalize()}, turn by turn on {count}, against sending everything."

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
                    "Tokens in full": f"{mark}{fmean(turn.full_tokens for turn in turns):,.0f}",
                    "Per 1,000 conversations": rough_dollars(ours, any(trace.price_assumed for trace in traces)),
                    "Cost in full": rough_dollars(full),
                    "Change": f"{ours / full - 1:+.0%}" if ours is not None and full else "–",
                    "Change with no cache": f"{cold / cold_full - 1:+.0%}" if ours is not None and cold_full else "–",
                    "Pays from": pays + (" (in tokens)" if ours is None and paying else ""),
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


def replay(
    conversations: Sequence[Conversation],
    policy: Policy,
    models: Sequence[str | Endpoint | Model] = (),
    caller: Caller | None = None,
    progress: Progress | None = None,
) -> ReplayResult:
    """The logged replies are reused, so only a model summarizer is called. `models` give tokenizers and prices."""
    caller, traces = caller or Caller(), []
    for conversation, title, model, label, turns in _walks(conversations, policy, models, caller, progress):
        probes = collect(conversation, ("user", "model", "guard")).usable
        probes = list({probe.answers[0]: probe for probe in reversed(probes) if probe.source is not None}.values())
        presence, ledger = Presence(probes), Ledger(policy, conversation, model, caller.cost)
        held: list[list[bool]] = [[] for _ in probes]
        for point, context in turns:
            ledger.add(point, context)
            said = [number for number, probe in enumerate(probes) if (probe.source or 0) < point]
            for number, present in zip(said, presence.held(context, said), strict=True):
                held[number].append(present)
        lives = [_life(p.answers[0], p.origin, h, len(ledger.turns)) for p, h in zip(probes, held, strict=True) if h]
        traces.append(
            Trace(
                title,
                conversation.digest,
                label,
                context.tokens.exact,
                ledger.turns,
                sorted(lives, key=lambda f: f.said),
                prices := model.prices if model else None,
                bool(prices and (prices.assumed or caller.assumed)),
            )
        )
    return ReplayResult(policy, traces)


def request_sizes(
    conversations: Sequence[Conversation],
    policy: Policy,
    models: Sequence[Model],
    caller: Caller,
    progress: Progress | None,
) -> list[tuple[str, str, list[int]]]:
    """A replay of the tokens alone: each conversation's digest and each model's label, with every request's size."""
    return [
        (conversation.digest, label, [context.tokens.total for _, context in turns])
        for conversation, _, _, label, turns in _walks(conversations, policy, models, caller, progress)
    ]


def _walks(
    conversations: Sequence[Conversation],
    policy: Policy,
    models: Sequence[str | Endpoint | Model],
    caller: Caller,
    progress: Progress | None,
) -> Iterator[tuple[Conversation, str, Model | None, str, Iterator[tuple[int, Context]]]]:
    """Each conversation and its title, on each model and its label, with its requests."""
    given = list(map(Model.of, models))
    caller.learn(given)
    labels = distinct([model.label for model in given]) or [ANY_MODEL]
    readers: list[Model | None] = [*given] if given else [None]
    jobs = [
        (conversation, title, model, label)
        for conversation, title in zip(conversations, titles(conversations), strict=True)
        if request_points(conversation)
        for model, label in zip(readers, labels, strict=True)
    ]
    if not jobs:
        raise InputError("There is nothing to replay: no conversation holds a user's message.")

    def turns(done: int) -> Iterator[tuple[int, Context]]:
        conversation, title, model, _ = jobs[done]
        for turn in Walk(Compactor(policy, caller), conversation, model=model.endpoint if model else None).turns():
            if progress:
                progress((done + turn[0] / len(conversation.messages)) / len(jobs), f"Replaying {title}")
            yield turn

    return ((*job, turns(done)) for done, job in enumerate(jobs))


def estimate_replay(
    conversations: Sequence[Conversation],
    policy: Policy,
    models: Sequence[Model] = (),
    cache: ReplyCache | None = None,
    priced: Sequence[Model] = (),
    progress: Progress | None = None,
) -> Estimate:
    rehearsal = Rehearsal(cache, priced)
    if calls_a_model(policy):
        replay(conversations, policy, models, rehearsal, progress)
    return rehearsal.estimate


def _life(value: str, source: ProbeOrigin, held: list[bool], turns: int) -> FactLife:
    said = turns - len(held) + 1
    gaps: list[tuple[int, int]] = []
    for turn, present in enumerate(held, said):
        if not present:
            gaps.append((gaps.pop()[0] if gaps and gaps[-1][1] == turn - 1 else turn, turn))
    return FactLife(value, source, said, gaps)
