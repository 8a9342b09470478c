"""Scoring policies on one conversation. A worker takes several at once, so that it reads the conversation once."""

import math
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from compactlab.engine.compactor import Compactor
from compactlab.engine.conversation import Conversation, Probe, ProbeOrigin
from compactlab.engine.policy import Policy
from compactlab.errors import CompactlabError
from compactlab.lab.paid.estimate import Rehearsal
from compactlab.lab.paid.model import Model
from compactlab.lab.presence import Presence
from compactlab.lab.turn_by_turn import Moment, in_order, moment_of, variant
from compactlab.lab.turn_costs import Ledger, full_sizes

Job = tuple[Conversation, list[Probe]]
# The settings that can change the size of the full history.
_COUNTING = {"tokenizer", "target_models", "model_limits", "filter_instructions", "system_precedence"}


@dataclass(frozen=True)
class Tally:
    """One policy's sums over conversations. A cost is NaN where a price is unknown."""

    hits: Counter[ProbeOrigin] = field(default_factory=Counter)
    asked: Counter[ProbeOrigin] = field(default_factory=Counter)
    tokens: int = 0
    full_tokens: int = 0
    cost: float = 0
    full_cost: float = 0
    requests: int = 0
    conversations: int = 0
    failures: int = 0
    """The conversations in which a request could not be built."""

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(ours + theirs for ours, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))


def score(work: tuple[Job, dict[int, Policy]], model: Model | None, priced: Sequence[Model]) -> dict[int, Tally]:
    """Each numbered policy turn by turn, on every probe. `priced` gives summarizers' prices."""
    (conversation, probes), policies = work
    moments: dict[Moment, list[int]] = {}
    for number, probe in enumerate(probes):
        moments.setdefault(moment_of(probe, conversation, asked=False), []).append(number)
    shared, presence, asked = Compactor(), Presence(probes), Counter(probe.origin for probe in probes)
    full: dict[str, dict[int, int]] = {}

    def tally(policy: Policy) -> Tally:
        if policy.summarizer == "current" and not (model or policy.target_models):
            # Production names the model with each request. Here none is named, so the built-in summary stands in.
            policy = policy.replace(summarizer="builtin")
        compactor, counting = variant(shared, policy), policy.model_dump_json(include=_COUNTING)
        if counting not in full:
            full[counting] = dict(full_sizes(compactor, conversation, model))
        rehearsal = Rehearsal(models=[*priced, *filter(None, [model])])
        ledger, hits, failed = (
            Ledger(compactor, conversation, model, rehearsal, full[counting]),
            Counter[ProbeOrigin](),
            False,
        )
        try:
            for moment in sorted(moments, key=in_order):
                deque(ledger.play(moment[0]), maxlen=0)
                held = presence.held(ledger.walk.at(moment), moments[moment])
                hits.update(
                    probes[number].origin for number, present in zip(moments[moment], held, strict=True) if present
                )
            deque(ledger.play(), maxlen=0)
        except CompactlabError:
            failed = True
        turns = ledger.turns
        tokens = sum(turn.tokens for turn in turns), sum(turn.full_tokens for turn in turns)
        costs = _total(turn.cost for turn in turns), _total(turn.full_cost for turn in turns)
        return Tally(hits, asked, *tokens, *costs, len(turns), 1, failed)

    return {number: tally(policy) for number, policy in policies.items()}


def _total(costs: Iterable[float | None]) -> float:
    return sum(math.nan if cost is None else cost for cost in costs)
