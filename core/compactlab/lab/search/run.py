"""A search: find the cheapest policy that meets the goal, and confirm it on conversations that were held back."""

from collections import Counter
from collections.abc import Collection, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

from compactlab.engine.conversation import Conversation, ProbeOrigin
from compactlab.engine.policy import Policy
from compactlab.errors import InputError
from compactlab.lab.grid.spec import NO_PROBES
from compactlab.lab.paid.estimate import Rehearsal
from compactlab.lab.paid.model import Model
from compactlab.lab.probes import collect, goal_sources
from compactlab.lab.search.cheapest import Race
from compactlab.lab.search.result import Objective, Point, SearchResult, Status
from compactlab.lab.search.scoring import Job, Tally, score
from compactlab.lab.search.space import search_space
from compactlab.lab.turn_by_turn import models_called
from compactlab.lab.workers import Progress, executor_for, spread
from compactlab.models.calls import Endpoint

MOST_CONFIRMED_BY_MODELS = 10
# The search takes two thirds of the conversations, up to this many or a fifth. The rest confirm its choice.
_USUALLY_SEEN = 40
_SAMPLED = 8
# Policies × messages, beyond which worker processes repay their start.
_HEAVY = 30_000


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
    priced: Sequence[Model] = (),
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> SearchResult:
    """The cheapest policy that keeps `goal` of the probes from each of `sources`. It calls no model.

    Args:
        base: Gives the settings that are not searched. The calls of its summarizer are estimated.
        sources: The probes that the goal applies to. The user's own always count.
        policies: The policies to try, in place of the usual space. Sending everything is always tried too.
        model: Gives the tokenizer, the window and the prices.
        objective: "tokens" in a mean request, or "cost" on `model`.
        screened: On how many conversations every policy is run. Only the hopeful ones are run on the others.
        priced: Gives the price of a summarizer that the catalog lacks.
        executor: Runs the work. By default a large search takes a process for each core.
    """
    reader = Model.of(model) if model else None
    if not 0 < goal <= 1:
        raise InputError("The share of probes to keep must be above 0 and at most 1, such as 0.95.")
    # By digest, so that the split depends neither on the order of a file nor on its repeats.
    ordered = [c for _, c in sorted({c.digest: c for c in sorted(conversations, key=lambda c: len(c.probes))}.items())]
    if not ordered:
        raise InputError("There are no conversations to search on.")
    tried = list(search_space(ordered, base) if policies is None else policies)
    if not tried:
        raise InputError("A search needs at least one policy to try.")
    if objective == "cost":
        _check_prices(reader, tried, priced)
    if all(policy.mode != "full" for policy in tried):
        tried.append((base or tried[0]).replace(mode="full"))
    bar = _Bar(progress)
    chosen: list[ProbeOrigin] = ["user", *sources] if sources else []
    with executor_for(executor, len(tried) * sum(len(c.messages) for c in ordered) > _HEAVY) as pool:
        found = list(spread(pool, collect, ordered, bar.tick))
        jobs = [(conversation, probes.usable) for conversation, probes in zip(ordered, found, strict=True)]
        counted = goal_sources(Counter(probe.origin for _, probes in jobs for probe in probes), chosen)
        if not counted:
            raise InputError(NO_PROBES)
        seen, unseen = _split(jobs, counted)
        scorer = partial(spread, pool, partial(score, model=reader, priced=priced), tick=bar.tick)
        sampled = screened or _SAMPLED
        race = Race(tried, goal, counted, objective, scorer, seen[:sampled], seen[sampled:])
        bar.text = f"Running {len(tried)} policies turn by turn"
        race.run_sample(lambda share: setattr(bar, "share", share * (0.6 if race.rest else 0.9)))
        bar.text = "Checking the best ones on more conversations"
        status, choice, checks = _choose(race, unseen)
    points = [race.point(number, tally, "screen") for number, tally in race.sampled.items() if race.rest]
    points += [*(point for _, point in sorted(race.finished.items())), *checks]
    return SearchResult(
        goal,
        counted,
        objective,
        reader.label if reader else "",
        points,
        status,
        choice,
        next((check for check in checks if check.policy == choice.policy), None),
        [conversation.digest for conversation, _ in unseen],
        bool(reader and reader.prices and reader.prices.assumed),
        sum(len(probes.set_aside) for probes in found),
    )


@dataclass
class _Bar:
    progress: Progress | None
    share: float = 0.0
    text: str = "Finding probes"

    def tick(self) -> None:
        if self.progress:
            self.progress(self.share, self.text)


def _check_prices(model: Model | None, policies: Sequence[Policy], priced: Sequence[Model]) -> None:
    if not (model and model.prices):
        raise InputError("To minimize cost, choose a model whose price is known.")
    known = Rehearsal(models=[*priced, model])
    for endpoint in (endpoint for policy in policies for endpoint in models_called(policy)):
        if not known.prices(endpoint):
            raise InputError(
                f"The policy calls {endpoint.model}, whose price is unknown. Give it one, or minimize tokens."
            )


def _split(jobs: list[Job], sources: list[ProbeOrigin]) -> tuple[list[Job], list[Job]]:
    """Those to search and those to hold back. The user's own probes, and then any others, are searched first."""

    def lacks(job: Job) -> tuple[bool, bool]:
        origins = {probe.origin for probe in job[1]} & {*sources}
        return "user" not in origins, not origins

    jobs = sorted(jobs, key=lacks)
    split = min(len(jobs) - (len(jobs) + 1) // 3, max(_USUALLY_SEEN, len(jobs) // 5))
    return jobs[:split], jobs[split:]


def _choose(race: Race, unseen: list[Job]) -> tuple[Status, Point, list[Point]]:
    """The choice, with its checks on unseen conversations. One that falls short there gives way to the next best."""
    refuted: list[int] = []
    checks: list[Point] = []
    while (best := race.best(refuted)) is not None:
        choice = race.finished[best]
        whole = choice.policy.mode == "full"
        if whole and refuted and (larger := _cheapest_of_the_idle(race, unseen)):
            return "raised", larger[0], [*checks, *larger[::-1]]
        # The first check is run to its end, so that the result can say by how much it fell short.
        tally = race.run({best: Tally()}, unseen, give_up=bool(refuted)).get(best)
        check = race.point(best, tally, "unseen") if tally and unseen else None
        checks += [check] if check else []
        if not unseen or (check and check.kept is None and not check.failures):
            return "full" if whole else "unconfirmed", choice, checks
        if check and check.meets(race.goal):
            return "full" if whole else "raised" if refuted else "confirmed", choice, checks
        refuted.append(best)
    if refuted:
        return "refuted", race.finished[refuted[0]], checks
    closest = max(
        race.sampled, key=lambda n: (-race.sampled[n].failures, race.point(n, race.sampled[n], "screen").kept or 0)
    )
    if closest not in race.finished:
        race.finish([closest], give_up=False)
    return "none", race.finished[closest], checks


def _cheapest_of_the_idle(race: Race, unseen: list[Job]) -> tuple[Point, Point] | None:
    """A budget that the searched conversations never filled may still save on longer ones that were held back.

    Returns its figures on all the conversations together, and on those held back.
    """
    idle = {n: Tally() for n, point in race.finished.items() if point.saves_nothing and point.meets(race.goal)}
    checks = {n: race.point(n, tally, "unseen") for n, tally in race.run(idle, unseen).items()}
    saving = [n for n, check in checks.items() if check.meets(race.goal) and not check.saves_nothing]
    if not saving:
        return None
    best = min(saving, key=lambda n: checks[n].price(race.objective))
    whole = race.run({best: race.sampled[best]}, race.rest + unseen, give_up=False)[best]
    return race.point(best, whole, "all"), checks[best]
