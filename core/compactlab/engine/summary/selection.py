"""Choosing the notes that say the most in the fewest tokens."""

from collections.abc import Callable, Iterable, Iterator
from heapq import heapify, heappop, heappush
from itertools import filterfalse

from compactlab.engine.facts.clauses import Clause
from compactlab.engine.facts.contacts import CONTACT_WORDS
from compactlab.engine.facts.sheet import Sheet
from compactlab.engine.summary.worth import Worth, rough_worth, worth_of
from compactlab.engine.words import STEMS, stems_of

_FOCUS_WEIGHT = 4.0
# A longer chain of subjects adds nothing that a reader could follow.
_LARGEST_GROUP = 8
# Below this worth for each token, a note is small talk.
_LEAST_DENSITY = 0.002
# A note this close to the best is taken without sorting it again.
_NEAR_ENOUGH = 0.99
_FIRST = -1e9


def best_first(
    sheet: Sheet, cost: Callable[[int], float], known: Iterable[str], prose_tokens: float, focus: str = ""
) -> Iterator[list[int]]:
    """Groups of notes, each a note with those that it needs, by falling worth for each token.

    Once `prose_tokens` are spent, only notes that hold a fact follow.

    This is greedy budgeted coverage. A note's score is refreshed only when it comes to the top, and its cost is
    guessed from its length until it would win at that, so that most notes of a long history are never tokenized.
    """
    notes, covered, chosen = sheet.notes, set(known), set[int]()
    worths: dict[int, Worth] = {}
    values_only = prose_tokens <= 0
    replacing: dict[int, tuple[int, ...]] = {}
    for (index, value), (new_index, _) in sheet.changes.outdated.items():
        if value.kind not in CONTACT_WORDS:
            replacing[index] = (*replacing.get(index, ()), new_index)
    dependents: dict[int, set[int]] = {}
    focused = _about(sheet, focus)
    guessed = set(focused)

    def worth(index: int) -> Worth:
        if index not in worths:
            worths[index] = worth_of(sheet, index, values_only)
            if index in focused:
                worths[index][notes[index].clause.text] = _FOCUS_WEIGHT
        return worths[index]

    def news(said: Worth) -> float:
        return sum(map(said.__getitem__, filterfalse(covered.__contains__, said)))

    def falls_behind(index: int, density: float) -> bool:
        if behind := bool(heap) and density < -heap[0][0] * _NEAR_ENOUGH:
            heappush(heap, (-density, index))
        return behind

    costs, weights = [_least_cost(note.clause) for note in notes], sheet.weights
    heap = [(_FIRST, index) for index in focused] + [
        (-rough_worth(note, weights, covered, False) / costs[index], index)
        for index, note in enumerate(notes)
        if note.clause.words or note.clause.values
    ]
    heapify(heap)
    while heap:
        _, index = heappop(heap)
        # Most that come to the top only repeat a value or hold common words, which a second guess shows.
        if index not in guessed:
            guessed.add(index)
            if falls_behind(index, rough_worth(notes[index], weights, covered, True) / costs[index]):
                continue
        if index in chosen or not (gain := news(said := worth(index))):
            continue
        group = [index]
        for member in group:
            for need in notes[member].needs + replacing.get(member, ()):
                if need not in chosen and need not in group and len(group) < _LARGEST_GROUP:
                    group.append(need)
                    dependents.setdefault(need, set()).add(index)
                    said = worth(need) | said
        if len(group) > 1:
            gain = news(said)
        if falls_behind(index, gain / sum(map(costs.__getitem__, group))):
            continue
        for member in group:
            costs[member] = cost(member)
        tokens = sum(map(costs.__getitem__, group))
        if gain / tokens < _LEAST_DENSITY or falls_behind(index, gain / tokens):
            continue
        chosen.update(group)
        covered.update(said)
        for member in group:
            # Its dependents just became cheaper.
            for dependent in dependents.pop(member, ()):
                heappush(heap, (_FIRST, dependent))
        prose_tokens -= tokens
        if prose_tokens <= 0 and not values_only:
            values_only = True
            worths.clear()
        yield group


def _least_cost(clause: Clause) -> float:
    """A little under the tokens that most such clauses take once shortened. Chinese has three bytes to a character."""
    text = clause.text
    length = len(text) if text.isascii() else 2 * len(text.encode()) - len(text)
    return 2.2 + 0.35 * len(clause.words) + 0.9 * len(clause.values) + 0.11 * length


def _about(sheet: Sheet, focus: str) -> set[int]:
    stems = set(stems_of(focus))
    if not stems:
        return set()
    return {i for i, note in enumerate(sheet.notes) if any(STEMS[word] in stems for word in note.clause.words)}
