"""Screen every policy quickly, replay the promising ones as production would, and confirm on unseen conversations."""

from collections import Counter
from collections.abc import Collection, Sequence
from concurrent.futures import Executor
from functools import partial, reduce
from operator import add

from compactlab.engine.conversation import Conversation, Probe, ProbeOrigin
from compactlab.engine.policy import Policy
from compactlab.errors import InputError
from compactlab.lab.grid.spec import NO_PROBES
from compactlab.lab.naming import describe
from compactlab.lab.paid.caller import Model
from compactlab.lab.probes import SOURCES, collect, goal_sources
from compactlab.lab.search.result import Objective, Point, SearchResult, Stage, Status
from compactlab.lab.search.scoring import Tally, screen, trial
from compactlab.lab.search.space import search_space, size_of
from compactlab.lab.stats import Share
from compactlab.lab.walking import calls_a_model
from compactlab.lab.workers import Progress, executor_for, spread
from compactlab.models.calls import Endpoint

MOST_CONFIRMED_BY_MODELS = 10
# The screen looks at about this many moments of each source, over all conversations.
_SCREENED_MOMENTS = 15
# The search takes two thirds of the conversations, up to this many or a fifth. The rest confirm its choice.
_USUALLY_SEEN = 40
_LEAST_SCREENED = 12
# Turn by turn, a policy sends no less than about this share of its quick estimate.
_LEAST_OF_ESTIMATE = 0.75
# Policies × messages, beyond which worker processes repay their start.
_HEAVY = 100_000


def optimize(
    conversations: Sequence[Conversation],
    goal: float = 0.95,
    *,
    base: Policy | None = None,
    policies: Sequence[Policy] | None = None,
    sources: Collection[ProbeOrigin] = (),
    model: str | Endpoint | Model | None = None,
    objective: Objective = "tokens",
    screened: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> SearchResult:
    """The cheapest policy that keeps `goal` of the probes from each of `sources`. It calls no model.

    `base` gives the settings that are not searched, `policies` replaces the search space, and `model` gives the
    tokenizer and prices. `screened` is how many conversations every policy gets its quick estimate on.
    """
    priced = Model.of(model) if model else None
    if not 0 < goal <= 1:
        raise InputError("The goal is a share above 0 and up to 1, such as 0.95.")
    if objective == "cost" and not (priced and priced.prices):
        raise InputError("To minimize cost, choose a model whose price is known.")
    # By digest, so that the split depends neither on the order of a file nor on its repeats.
    ordered = [c for _, c in sorted({c.digest: c for c in conversations}.items())]
    if not ordered:
        raise InputError("There are no conversations to search on.")
    split = min(len(ordered) - (len(ordered) + 1) // 3, max(_USUALLY_SEEN, len(ordered) // 5))
    seen, unseen = ordered[:split], ordered[split:]
    policies = search_space(ordered, base) if policies is None else policies
    if not policies or any(map(calls_a_model, policies)):
        raise InputError("A search needs policies, and none that calls a model. Compare runs those.")
    with executor_for(executor, len(policies) * sum(len(c.messages) for c in ordered) > _HEAVY) as pool:
        search = _Search(pool, goal, priced, objective, progress or (lambda share, text: None))
        search.screen(seen, screened or max(_LEAST_SCREENED, len(seen) // 4), policies, sources)
        status, choice, confirmation = search.confirm(search.choose(), unseen)
    digests, label = [c.digest for c in unseen], priced.label if priced else ""
    assumed = bool(priced and priced.prices and priced.prices.assumed)
    return SearchResult(
        goal, search.sources, objective, label, search.points, status, choice, confirmation, digests, assumed
    )


class _Search:
    def __init__(self, pool: Executor, goal: float, model: Model | None, objective: Objective, tell: Progress) -> None:
        self.pool, self.goal, self.model, self.objective, self.tell = pool, goal, model, objective, tell
        self.points: list[Point] = []
        self.sources: list[ProbeOrigin] = []
        self._replayed: list[tuple[Conversation, list[Probe] | None]] = []
        self._ladders: dict[str, list[Point]] = {}
        self._trials = 0

    def screen(
        self, seen: list[Conversation], most: int, policies: Sequence[Policy], sources: Collection[ProbeOrigin]
    ) -> None:
        self.tell(0, "Finding probes")
        found = [probes.usable for probes in spread(self.pool, collect, seen)]
        self._replayed = list(zip(seen, found, strict=True))
        self.sources = goal_sources(Counter(probe.origin for probes in found for probe in probes), sources)
        if not self.sources:
            raise InputError(NO_PROBES)
        # Those that can tell policies apart come first.
        jobs = sorted(
            zip(seen, found, strict=True), key=lambda job: -len({p.origin for p in job[1]} & {*self.sources})
        )[:most]
        work = partial(screen, policies=policies, model=self.model, moments=max(_SCREENED_MOMENTS // len(jobs), 1))
        tallies = []
        self.tell(0.02, f"Trying {len(policies)} policies")
        for tally in spread(self.pool, work, jobs):
            tallies.append(tally)
            self.tell(0.6 * len(tallies) / len(jobs), f"Trying {len(policies)} policies")
        total = reduce(add, tallies)
        self.points = [self._point(total, row, policy, "screen") for row, policy in enumerate(policies)]
        # A mode's ladder has its best variant at each size.
        rungs: dict[tuple[str, int], Point] = {}
        for point in self.points:
            key = point.policy.mode, size_of(point.policy)
            rungs[key] = max(rungs.get(key, point), point, key=lambda point: point.kept or 0)
        for (mode, _), point in sorted(rungs.items(), key=lambda rung: rung[0]):
            self._ladders.setdefault(mode, []).append(point)

    def choose(self) -> Point:
        """The estimate can err either way, so each mode's ladder is walked up or down from where it points."""
        starts = [
            (next((at for at, point in enumerate(ladder) if point.meets(self.goal)), len(ladder) - 1), ladder)
            for ladder in self._ladders.values()
        ]
        best: Point | None = None
        for at, ladder in sorted(starts, key=lambda s: (not s[1][s[0]].meets(self.goal), s[1][s[0]].tokens)):
            short, enough, stride = -1, len(ladder), 1
            while enough - short > 1:
                if best and self.objective == "tokens" and ladder[at].tokens * _LEAST_OF_ESTIMATE > best.tokens:
                    break
                point = self._trial(ladder[at].policy, self._replayed, "replay")
                if point.meets(self.goal) and (not best or point.price(self.objective) < best.price(self.objective)):
                    best = point
                short, enough = (short, at) if point.meets(self.goal) else (at, enough)
                # Strides double until the goal is crossed, and then the gap is halved.
                at = max(at - stride, 0) if short < 0 else min(at + stride, len(ladder) - 1)
                at, stride = (short + enough) // 2 if short >= 0 and enough < len(ladder) else at, stride * 2
        replayed = (point for point in self.points if point.stage == "replay")
        return best or max(replayed, key=lambda point: (point.kept or 0, -point.price(self.objective)))

    def confirm(self, choice: Point, unseen: list[Conversation]) -> tuple[Status, Point, Point | None]:
        if not choice.meets(self.goal):
            return "none", choice, None
        jobs: list[tuple[Conversation, list[Probe] | None]] = [(conversation, None) for conversation in unseen]
        first = self._trial(choice.policy, jobs, "unseen") if jobs else None
        if first is None or first.kept is None:
            return "unconfirmed", choice, first
        if first.meets(self.goal):
            return "confirmed", choice, first
        for rung in self._ladders[choice.policy.mode]:
            if size_of(rung.policy) > size_of(choice.policy):
                check = self._trial(rung.policy, jobs, "unseen")
                if check.meets(self.goal) and (own := self._trial(rung.policy, self._replayed, "replay")).meets(
                    self.goal
                ):
                    return "raised", own, check
        return "refuted", choice, first

    def _trial(self, policy: Policy, jobs: list[tuple[Conversation, list[Probe] | None]], stage: Stage) -> Point:
        tallies = []
        for tally in spread(self.pool, partial(trial, policy=policy, model=self.model), jobs):
            tallies.append(tally)
            # The number of trials is not known ahead, so each takes a share of what is left.
            left = 0.8 ** (self._trials + len(tallies) / len(jobs))
            self.tell(1 - 0.4 * left, f"{'Replaying' if stage == 'replay' else 'Confirming'} {describe(policy)}")
        self._trials += 1
        self.points.append(self._point(reduce(add, tallies), 0, policy, stage))
        return self.points[-1]

    def _point(self, tally: Tally, row: int, policy: Policy, stage: Stage) -> Point:
        counts = zip(SOURCES, tally.hits[row].tolist(), tally.asked.tolist(), strict=True)
        shares = {source: Share(hits, asked) for source, hits, asked in counts if asked}
        kept = min((shares[source].rate or 0 for source in self.sources if source in shares), default=None)
        tokens, full = (float(total) / max(tally.requests, 1) for total in (tally.tokens[row], tally.full_tokens))
        priced = self.model and self.model.prices
        cost, full_cost = (
            float(total) * 1000 / tally.conversations if priced else None
            for total in (tally.cost[row], tally.full_cost)
        )
        return Point(policy, stage, shares, kept, tokens, full, cost, full_cost, tally.conversations)
