"""What a search found."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from compactlab.engine.conversation import ProbeOrigin
from compactlab.engine.policy import Policy
from compactlab.lab.naming import describe
from compactlab.lab.probes import SOURCES
from compactlab.lab.results import Result, Row, rough_dollars
from compactlab.lab.stats import Share, percent
from compactlab.text import AT_VENDORS_PRICE, counted

Objective = Literal["tokens", "cost"]
Stage = Literal["screen", "replay", "unseen"]
STAGES: dict[Stage, str] = {"screen": "quick estimate", "replay": "turn by turn", "unseen": "unseen, turn by turn"}
Status = Literal["confirmed", "raised", "unconfirmed", "refuted", "none"]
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
    """Dollars for 1,000 conversations. A quick estimate has only the input, with no cache discount."""
    full_cost: float | None
    conversations: int

    def price(self, objective: Objective) -> float:
        return self.tokens if objective == "tokens" or self.cost is None else self.cost

    @property
    def saved(self) -> float:
        """The share of the full history's tokens."""
        return 1 - self.tokens / max(self.full_tokens, 1)

    @property
    def saves_nothing(self) -> bool:
        """It sent the whole history, or as good as, so what it kept says nothing about its compaction."""
        return self.saved < 0.005

    def meets(self, goal: float) -> bool:
        return self.kept is not None and self.kept >= goal - 1e-9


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

    def __post_init__(self) -> None:
        checked = (self.choice, self.confirmation or self.choice)
        if self.status == "confirmed" and any(point.saves_nothing for point in checked):
            self.status = "unconfirmed"

    @property
    def recommended(self) -> Policy | None:
        return None if self.status in ("none", "refuted") else self.choice.policy

    @property
    def front(self) -> list[Point]:
        """The Pareto front of the quick estimates: no other keeps as much for less."""
        return pareto([point for point in self.points if point.stage == "screen"], self.objective)

    def headline(self) -> str:
        name, goal = describe(self.choice.policy), f"{self.goal * 100:g}%"
        if self.status == "none":
            return f"No policy tried keeps {goal}. The closest, {name}, keeps {percent(self.choice.kept)}."
        if self.status == "refuted":
            return f"No policy held {goal} on unseen conversations. The closest is {name}."
        if self.choice.saves_nothing:
            return f"No policy tried keeps {goal} and saves tokens. {name.capitalize()} keeps it, but saves nothing."
        sends = f"{self.choice.saved:.0%} fewer tokens than the full history"
        return f"Recommended: {name}. It keeps {percent(self.choice.kept)} and sends {sends}."

    def notes(self) -> list[str]:
        """How far the headline can be trusted."""
        choice, unseen = self.choice, counted(len(self.unseen), "conversation")
        kept = percent(self.confirmation.kept if self.confirmation else None)
        checks: dict[Status, str] = {
            "confirmed": f"Confirmed: it keeps {kept} on {unseen} that the search did not see.",
            "raised": f"A cheaper policy fell short on {unseen} that the search did not see, so the budget was raised "
            f"until it held ({kept}). They helped to choose it, so check it on fresh logs.",
            "unconfirmed": "Not confirmed: no conversation left over has such probes and needs compacting.",
            "refuted": f"It keeps {percent(choice.kept)} where it was chosen, and {kept} on {unseen} held back.",
            "none": "Lower the goal, or send the full history.",
        }
        check = _UNTRIED if self.recommended and choice.saves_nothing else checks[self.status]
        notes = [check, f"The goal applies to each of: {', '.join(SOURCES[s] for s in self.sources)}."]
        if choice.cost is not None and choice.full_cost:
            ours, full = rough_dollars(choice.cost, self.price_assumed), rough_dollars(choice.full_cost)
            dearer = (
                " These conversations are too short for it to save money." if choice.cost >= choice.full_cost else ""
            )
            notes.append(f"On {self.model}, with cache discounts: {ours} per 1,000 chats, {full} in full.{dearer}")
        if choice.conversations + len(self.unseen) < 10:
            notes.append("With fewer than ten conversations, take this as a first guess.")
        return notes

    def overview(self) -> list[Row]:
        """Every policy that was run turn by turn."""
        return self.table([point for point in self.points if point.stage != "screen"])

    def table(self, points: Sequence[Point]) -> list[Row]:
        present = [source for source in SOURCES if any(source in point.shares for point in self.points)]
        per_thousand = "Per 1,000" + f", {AT_VENDORS_PRICE}" * self.price_assumed
        return [
            {"Policy": describe(point.policy), "Measured": STAGES[point.stage]}
            | {SOURCES[source]: str(point.shares.get(source, Share())) for source in present}
            | {"Mean tokens": f"{point.tokens:,.0f} of {point.full_tokens:,.0f}"}
            | ({} if point.cost is None else {per_thousand: rough_dollars(point.cost)})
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
