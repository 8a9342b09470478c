"""A sheet's notes in order of worth. The order does not depend on the budget, so every budget shares it."""

import math
import threading
from dataclasses import dataclass

from compactlab.engine.facts.sheet import Sheet
from compactlab.engine.matching import Haystack
from compactlab.engine.summary.selection import best_first
from compactlab.engine.summary.shorten import shorten
from compactlab.engine.tokens import Meter
from compactlab.engine.wording import Wording

# A note's separator, and its share of the speaker labels.
_JOINT_TOKENS = 2.2
# Clauses that hold no fact stop at this many tokens for each content word of the source, whatever room is left.
_PROSE_SHARE = 0.9
_ALWAYS_WORTH_KEEPING = 200
# Tokens' worth of further groups in which to look for small ones that fill the last gap.
_LOOK_AHEAD = 80
_MOST_FOR_A_SHEET = 4


@dataclass(frozen=True)
class Wanted:
    """What the notes are for."""

    known: frozenset[str] = frozenset()
    """Values, in lower case, that the reader already has."""
    facts_only: bool = False
    everything: bool = False
    """Use all the room, as for a tool's result of which the model sees nothing else."""
    focus: str = ""


class Ranking:
    def __init__(self, sheet: Sheet, meter: Meter, wording: Wording, wanted: Wanted, closing: str) -> None:
        self._sheet, self._count, self._mark = sheet, meter.text, wording.outdated
        self._texts: dict[tuple[int, bool], str] = {}
        self._costs: dict[int, float] = {}
        self._groups: list[tuple[list[int], float]] = []
        self._spent = 0.0
        self._lock = threading.Lock()
        stated = Haystack(closing)
        known = [*wanted.known, *(key for key in sheet.weights if key in stated)] if closing else wanted.known
        prose = max(_ALWAYS_WORTH_KEEPING, sheet.words * _PROSE_SHARE)
        prose = math.inf if wanted.everything else 0 if wanted.facts_only else prose
        self._rest = best_first(sheet, self._cost, known, prose, wanted.focus)

    def within(self, tokens: float) -> tuple[list[int], bool]:
        """The best notes whose estimated cost fits, in their own order, and whether that is all of them."""
        with self._lock:
            while self._spent <= tokens + _LOOK_AHEAD and (group := next(self._rest, None)):
                self._groups.append((group, sum(map(self._cost, group))))
                self._spent += self._groups[-1][1]
            groups, whole = list(self._groups), self._spent <= tokens
        notes, chosen, left, reach = self._sheet.notes, set[int](), tokens, tokens + _LOOK_AHEAD
        for group, cost in groups:
            reach -= cost
            if reach < 0:
                break
            # Once a group has been passed over, a later one may lean on it.
            unbroken = reach >= _LOOK_AHEAD
            if cost <= left and (unbroken or all(n in chosen or n in group for at in group for n in notes[at].needs)):
                chosen.update(group)
                left -= cost
        return sorted(chosen), whole

    def text(self, index: int, tight: bool) -> str:
        if (index, tight) not in self._texts:
            note = self._sheet.notes[index]
            clause = note.clause
            text = clause.text if note.record >= 0 or clause.verbatim else shorten(clause, tight)
            for value in dict.fromkeys(clause.values):
                if (index, value) in self._sheet.changes.outdated:
                    text = text.replace(value.text, value.text + self._mark, 1)
            self._texts[index, tight] = text
        return self._texts[index, tight]

    def _cost(self, index: int) -> float:
        if index not in self._costs:
            label = self._sheet.notes[index].clause.label
            self._costs[index] = self._count(" " + self.text(index, True)) + _JOINT_TOKENS + self._count(label) / 2
        return self._costs[index]


def ranking_of(sheet: Sheet, meter: Meter, wording: Wording, wanted: Wanted, closing: str) -> Ranking:
    key = (meter.tokenizer, wording.language, wanted, closing)
    ranking: Ranking | None = sheet.derived.get(key)
    if ranking is None:
        if len(sheet.derived) >= _MOST_FOR_A_SHEET:
            sheet.derived.clear()
        ranking = sheet.derived[key] = Ranking(sheet, meter, wording, wanted, closing)
    return ranking
