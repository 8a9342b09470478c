"""What a search found."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from compactlab.engine.conversation import ProbeOrigin
from compactlab.engine.policy import Policy
from compactlab.lab.naming import describe, title_of
from compactlab.lab.probes import SOURCES
from compactlab.lab.replaying.result import ESTIMATED
from compactlab.lab.results import Result, Row, rough_dollars
from compactlab.lab.stats import Share, percent
from compactlab.lab.turn_by_turn import calls_a_model
from compactlab.text import AT_VENDORS_PRICE, counted

Objective = Literal["tokens", "cost"]
Stage = Literal["screen", "replay", "unseen", "all"]
STAGES: dict[Stage, str] = {"screen": "a sample", "replay": "all searched", "unseen": "those held back", "all": "all"}
"""The conversations that a point was measured on."""
Status = Literal["confirmed", "raised", "unconfirmed", "full", "refuted", "none"]
_MOST_FINALISTS = 8
_UNTRIED = "It saves nothing on these conversations, so they do not show what it would lose on longer ones."


@dataclass(frozen=True)
class Point:
    policy: Policy
    stage: Stage
    shares: dict[ProbeOrigin, Share]
    kept: float | None
    """The lowest share among the sources that the goal applies to."""
    tokens: float
    """The mean of a request."""
    full_tokens: float
    cost: float | None
    """Dollars for 1,000 conversations, as Replay counts them."""
    full_cost: float | None
    conversations: int
    failures: int = 0
    """The conversations in which it could not build a request, as when one exceeds the window."""

    def price(self, objective: Objective) -> float:
        return self.tokens if objective == "tokens" or self.cost is None else self.cost

    @property
    def saved(self) -> float:
        """The share of the full history's tokens."""
        return 1 - self.tokens / max(self.full_tokens, 1)

    @property
    def cost_change(self) -> float | None:
        """Against the full history, as a share. Below 0 is a saving."""
        return self.cost / self.full_cost - 1 if self.cost is not None and self.full_cost else None

    @property
    def saves_nothing(self) -> bool:
        """It sent the whole history, or as good as, so what it kept says nothing about its compaction."""
        return self.saved < 0.005

    def meets(self, goal: float) -> bool:
        return not self.failures and self.kept is not None and self.kept >= goal - 1e-9


@dataclass(repr=False)
class SearchResult(Result):
    goal: float
    sources: list[ProbeOrigin]
    """Those that the goal applies to."""
    objective: Objective
    model: str
    points: list[Point]
    status: Status
    choice: Point
    """The recommendation turn by turn or, where there is none, the policy that came closest."""
    confirmation: Point | None
    unseen: list[str]
    """The digests of the conversations that the search did not see."""
    price_assumed: bool = False
    set_aside: int = 0
    """How many stored probes cannot be scored without a model."""

    def __post_init__(self) -> None:
        checked = (self.choice, self.confirmation or self.choice)
        if self.status == "confirmed" and any(point.saves_nothing for point in checked):
            self.status = "unconfirmed"

    @property
    def recommended(self) -> Policy | None:
        return None if self.status in ("none", "refuted") else self.choice.policy

    @property
    def comparable(self) -> list[Point]:
        """A point for every policy, all measured in the same way on the same conversations."""
        return self._at("screen") or self._at("replay")

    @property
    def front(self) -> list[Point]:
        """The Pareto front: no other policy keeps as much for less."""
        return pareto([point for point in self.comparable if not point.failures], self.objective)

    @property
    def finalists(self) -> list[Point]:
        """The choice, its nearest rivals and the full history, and then their checks on unseen conversations."""
        ranked = sorted(self._at("replay"), key=lambda point: point.price(self.objective))
        rivals = [point for point in ranked if point.meets(self.goal) and not point.saves_nothing][:_MOST_FINALISTS]
        near = [point for point in pareto(ranked, self.objective) if not point.meets(self.goal)][-2:]
        shown = [p for p in ranked if p in (self.choice, *rivals, *near) or p.policy.mode == "full"]
        return shown + self._at("unseen") + self._at("all")

    def headline(self) -> str:
        name, goal = describe(self.choice.policy), f"{self.goal * 100:g}%"
        if self.status == "none":
            return f"No policy tried keeps {goal}. The closest, {name}, keeps {percent(self.choice.kept)}."
        if self.status == "refuted":
            return f"No policy held {goal} on unseen conversations. The closest is {name}."
        if self.status == "full":
            less = "less money" if self.objective == "cost" else "fewer tokens"
            return f"Sending everything wins. No policy tried keeps {goal} of the probes for {less}."
        if self.choice.saves_nothing:
            return f"No policy tried keeps {goal} and saves tokens. {title_of(self.choice.policy)} saves nothing."
        saves = f"sends {self.choice.saved:.0%} fewer tokens"
        if self.objective == "cost" and (change := self.choice.cost_change) is not None:
            saves = f"costs {abs(change):.0%} {'less' if change < 0 else 'more'}"
        return f"Recommended: {name}. It keeps {percent(self.choice.kept)} and {saves} than the full history."

    def notes(self) -> list[str]:
        choice = self.choice
        notes = [
            self._standing(),
            f"Each of these sources must meet the goal: {', '.join(SOURCES[s] for s in self.sources)}.",
        ]
        if choice.stage == "all":
            notes.append("Its figures cover all the conversations. The searched ones never filled its budget.")
        if choice.failures:
            notes.append(f"In {counted(choice.failures, 'conversation')} it could not build a request.")
        if self.set_aside:
            notes.append(f"{counted(self.set_aside, 'probe')} of yours could not be scored. Compare → Probes says why.")
        if choice.cost is not None and choice.full_cost and self.status != "full":
            ours, full = rough_dollars(choice.cost, self.price_assumed), rough_dollars(choice.full_cost)
            notes.append(f"On {self.model} with a warm cache, 1,000 conversations cost {ours}, and {full} uncompacted.")
            notes += ["These conversations are too short for it to save money."] * (choice.cost >= choice.full_cost)
        elif self.recommended and self.status != "full":
            notes.append(
                "Fewer tokens can still cost more where a provider discounts its cache. Replay shows the cost."
            )
        notes += [ESTIMATED] * any(calls_a_model(point.policy) for point in self.finalists)
        if choice.conversations + len(self.unseen) * (choice.stage != "all") < 10:
            notes.append("With fewer than ten conversations, take this as a first guess.")
        return notes

    def _standing(self) -> str:
        if self.status != "full" and self.recommended and self.choice.saves_nothing:
            return _UNTRIED
        unseen = f"{counted(len(self.unseen), 'conversation')} that the search did not see"
        kept = percent(self.confirmation.kept if self.confirmation else None)
        return {
            "confirmed": f"Confirmed: it keeps {kept} on {unseen}.",
            "raised": f"The first choice was cheaper, but it missed the goal on {unseen}. This policy was tried on "
            f"them next, and kept {kept}. It has not been checked on any others, so try it on new logs.",
            "unconfirmed": "This is not confirmed, because no held-back conversation both has such probes "
            "and needs compacting.",
            "full": "This holds for conversations as long as these. Compaction may pay on longer ones, "
            "and a conversation that outgrows the model's window needs it.",
            "refuted": f"It keeps {percent(self.choice.kept)} where it was chosen, and {kept} on {unseen}.",
            "none": "Lower the share of probes to keep, or choose a model with a larger window.",
        }[self.status]

    def _at(self, stage: Stage) -> list[Point]:
        return [point for point in self.points if point.stage == stage]

    def overview(self) -> list[Row]:
        return self.table(self.finalists)

    def table(self, points: Sequence[Point]) -> list[Row]:
        present = [source for source in SOURCES if any(source in point.shares for point in self.points)]
        per_thousand = "Per 1,000" + f", {AT_VENDORS_PRICE}" * self.price_assumed
        return [
            {
                "Policy": describe(point.policy) + " (failed)" * bool(point.failures),
                "Conversations": STAGES[point.stage],
            }
            | {SOURCES[source]: str(point.shares.get(source, Share())) for source in present}
            | {"Mean tokens": f"{point.tokens:,.0f} of {point.full_tokens:,.0f}"}
            | ({per_thousand: rough_dollars(point.cost)} if self.model else {})
            for point in points
        ]

    def rows(self) -> list[Row]:
        front = set(map(id, self.front))
        return [
            {"policy": describe(point.policy), "measured": STAGES[point.stage]}
            | point.policy.model_dump(include={"mode", "history_tokens", "keep_recent", "last_n"})
            | {"kept": point.kept}
            | {f"kept_{source}": point.shares.get(source, Share()).rate for source in SOURCES}
            | {"tokens": point.tokens, "full_tokens": point.full_tokens, "cost_per_1000": point.cost}
            | {"on_front": id(point) in front, "recommended": point.policy == self.recommended}
            | {"price_assumed": self.price_assumed}
            for point in self.points
        ]


def pareto(points: Sequence[Point], objective: Objective) -> list[Point]:
    front: list[Point] = []
    for point in sorted(points, key=lambda point: (point.price(objective), -(point.kept or 0))):
        if not front or (point.kept or 0) > (front[-1].kept or 0):
            front.append(point)
    return front
