"""Finding the cheapest policy that meets a goal.

With a prompt cache a larger budget can be cheaper, so nothing is inferred from a policy's settings: each is run.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from compactlab.engine.conversation import ProbeOrigin
from compactlab.engine.policy import Policy
from compactlab.lab.probes import SOURCES
from compactlab.lab.search.result import Objective, Point, Stage
from compactlab.lab.search.scoring import Job, Tally
from compactlab.lab.stats import Share

Scorer = Callable[[Iterable[tuple[Job, dict[int, Policy]]]], Iterator[dict[int, Tally]]]

# A policy that is this much dearer than the leader on the sample is not run on the other conversations.
_HOPELESS = 1.15
_IN_A_HEAT, _IN_A_TASK = 4, 26


@dataclass
class Race:
    """Policies go by their place in `policies`, and of two that score alike the earlier wins."""

    policies: Sequence[Policy]
    goal: float
    sources: list[ProbeOrigin]
    objective: Objective
    scorer: Scorer
    sample: list[Job]
    rest: list[Job]
    sampled: dict[int, Tally] = field(default_factory=dict)
    finished: dict[int, Point] = field(default_factory=dict)
    """Those that were run on the sample and on the rest."""
    _tried: set[int] = field(default_factory=set)

    def run_sample(self, tell: Callable[[float], None]) -> None:
        numbers = range(len(self.policies))
        groups = [numbers[start : start + _IN_A_TASK] for start in numbers[::_IN_A_TASK]]
        tasks = [(job, {number: self.policies[number] for number in group}) for job in self.sample for group in groups]
        for done, tallies in enumerate(self.scorer(tasks), 1):
            self.sampled |= {number: self.sampled.get(number, Tally()) + tally for number, tally in tallies.items()}
            tell(done / len(tasks))
        if not self.rest:
            self.finished = {number: self.point(number, tally, "replay") for number, tally in self.sampled.items()}
            self._tried = set(numbers)

    def best(self, ruled_out: Sequence[int] = ()) -> int | None:
        """The cheapest that meets the goal on the sample and the rest together."""
        guess = {n: self.point(n, tally, "screen").price(self.objective) for n, tally in self.sampled.items()}
        while True:
            passed = [n for n, point in self.finished.items() if point.meets(self.goal) and n not in ruled_out]
            leader = min(passed, key=self._rank, default=None)
            limit = math.inf if leader is None else guess[leader] * _HOPELESS
            heat = sorted((n for n in guess if n not in self._tried and guess[n] <= limit), key=guess.__getitem__)
            if not heat:
                return leader
            self.finish(heat[:_IN_A_HEAT])

    def finish(self, numbers: Sequence[int], give_up: bool = True) -> None:
        self._tried.update(numbers)
        tallies = self.run({n: self.sampled[n] for n in numbers}, self.rest, give_up)
        self.finished |= {number: self.point(number, tally, "replay") for number, tally in tallies.items()}

    def run(self, so_far: dict[int, Tally], jobs: list[Job], give_up: bool = True) -> dict[int, Tally]:
        """Adds the jobs to each policy's tally. One that can no longer meet the goal is given up and left out."""
        coming = Counter(probe.origin for _, probes in jobs for probe in probes)
        asked = {number: tally.asked + coming for number, tally in so_far.items()}

        def hopeful(number: int, tally: Tally) -> bool:
            misses = tally.asked - tally.hits
            within = all(misses[source] <= (1 - self.goal + 1e-9) * asked[number][source] for source in self.sources)
            return not give_up or (within and not tally.failures)

        alive = {number: tally for number, tally in so_far.items() if hopeful(number, tally)}
        for tallies in self.scorer((job, {n: self.policies[n] for n in alive}) for job in jobs if alive):
            for number in alive.keys() & tallies.keys():
                alive[number] += tallies[number]
                if not hopeful(number, alive[number]):
                    del alive[number]
        return alive

    def point(self, number: int, tally: Tally, stage: Stage) -> Point:
        shares = {source: Share(tally.hits[source], tally.asked[source]) for source in SOURCES if tally.asked[source]}
        kept = min((shares[source].rate or 0 for source in self.sources if source in shares), default=None)
        tokens, full = (total / max(tally.requests, 1) for total in (tally.tokens, tally.full_tokens))
        cost, full_cost = (
            None if math.isnan(total) else total * 1000 / tally.conversations for total in (tally.cost, tally.full_cost)
        )
        policy = self.policies[number]
        return Point(policy, stage, shares, kept, tokens, full, cost, full_cost, tally.conversations, tally.failures)

    def _rank(self, number: int) -> tuple[float, bool, float, int]:
        point = self.finished[number]
        return round(point.price(self.objective), 9), point.policy.mode != "full", -(point.kept or 0), number
