"""The work on one conversation. A worker takes all its policies at once, so it is tokenized and read only once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from compactlab.engine.compactor import Compactor
from compactlab.engine.conversation import Conversation, Probe, ProbeOrigin
from compactlab.engine.policy import Policy
from compactlab.errors import CompactlabError
from compactlab.lab.ledger import Ledger, full_sizes
from compactlab.lab.paid.caller import Model
from compactlab.lab.presence import Presence
from compactlab.lab.probes import SOURCES, collect, sample
from compactlab.lab.walking import Moment, Walk, in_order, moment_of

_COLUMNS: dict[ProbeOrigin, int] = {source: column for column, source in enumerate(SOURCES)}


@dataclass(frozen=True)
class Tally:
    """Sums over conversations, with a row for each policy and a column for each source of probes."""

    hits: NDArray[np.int64]
    asked: NDArray[np.int64]
    tokens: NDArray[np.float64]
    cost: NDArray[np.float64]
    full_tokens: float = 0
    full_cost: float = 0
    requests: int = 0
    conversations: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(ours + theirs for ours, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))


def screen(
    job: tuple[Conversation, list[Probe]], policies: Sequence[Policy], model: Model | None, moments: int
) -> Tally:
    """A quick estimate for every policy: a first compaction at a few `moments` for each source."""
    conversation, probes = job
    by_moment = _by_moment(conversation, probes)
    picked: list[Moment] = []
    for source in SOURCES:
        picked += sample([m for m, numbers in by_moment.items() if probes[numbers[0]].origin == source], moments)
    own = {moment: by_moment[moment] for moment in picked}
    # Only recall depends on the question's words, so in other modes one context serves all that are asked together.
    firsts = {(upto, bool(question)): (upto, question) for upto, question in own}
    shared: dict[Moment, list[int]] = {}
    for (upto, question), numbers in own.items():
        shared.setdefault(firsts[upto, bool(question)], []).extend(numbers)
    full = np.array([tokens for _, tokens in full_sizes(policies[0], conversation, model)], float)
    presence, hits = Presence(probes), np.zeros((len(policies), len(SOURCES)), np.int64)
    tokens = np.zeros(len(policies))
    for row, policy in enumerate(policies):
        walk = Walk(Compactor(policy), conversation, "first", model.endpoint if model else None)
        ceilings = []
        for moment, numbers in (own if policy.mode == "hybrid" else shared).items():
            try:
                context = walk.at(moment)
            except CompactlabError:
                continue
            _count(hits[row], probes, numbers, presence.held(context, numbers))
            # Between compactions a context grows back to its budget.
            growth = 0 if policy.mode == "last_n" else max(context.budget.history - context.tokens.history, 0)
            ceilings.append(context.tokens.total + growth)
        tokens[row] = np.minimum(full, max(ceilings, default=policy.history_tokens)).sum()
    asked = _asked([probes[number] for numbers in own.values() for number in numbers])
    price = model.prices.input / 1e6 if model and model.prices else np.nan
    return Tally(hits, asked, tokens, tokens * price, full.sum(), full.sum() * price, len(full), 1)


def trial(job: tuple[Conversation, list[Probe] | None], policy: Policy, model: Model | None) -> Tally:
    """One policy turn by turn with its state, on every probe. Where it fails, the later probes count as lost."""
    conversation, known = job
    probes = collect(conversation).usable if known is None else known
    by_moment, presence = _by_moment(conversation, probes), Presence(probes)
    walk = Walk(Compactor(policy), conversation, "turns", model.endpoint if model else None)
    ledger, hits = Ledger(policy, conversation, model), np.zeros((1, len(SOURCES)), np.int64)
    try:
        for moment in sorted(by_moment, key=in_order):
            for turn in walk.turns(moment[0]):
                ledger.add(*turn)
            _count(hits[0], probes, by_moment[moment], presence.held(walk.at(moment), by_moment[moment]))
        for turn in walk.turns():
            ledger.add(*turn)
    except CompactlabError:
        pass
    sums = np.array([(t.tokens, t.cost, t.full_tokens, t.full_cost) for t in ledger.turns], float).reshape(-1, 4).sum(0)
    return Tally(hits, _asked(probes), sums[:1], sums[1:2], sums[2], sums[3], len(ledger.turns), 1)


def _by_moment(conversation: Conversation, probes: Sequence[Probe]) -> dict[Moment, list[int]]:
    moments: dict[Moment, list[int]] = {}
    for number, probe in enumerate(probes):
        moments.setdefault(moment_of(probe, conversation, asked=False), []).append(number)
    return moments


def _count(row: NDArray[np.int64], probes: Sequence[Probe], numbers: Sequence[int], held: Sequence[bool]) -> None:
    row += _asked([probes[number] for number, present in zip(numbers, held, strict=True) if present])


def _asked(probes: Sequence[Probe]) -> NDArray[np.int64]:
    return np.bincount(np.array([_COLUMNS[probe.origin] for probe in probes], np.int64), minlength=len(SOURCES))
