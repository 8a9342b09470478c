"""Choosing the notes that say the most in the fewest tokens."""

import heapq
from collections.abc import Callable, Iterable, Iterator

from compactlab.engine.facts.contacts import CONTACT_WORDS
from compactlab.engine.facts.cues import Cue
from compactlab.engine.facts.notes import Note, is_identifier
from compactlab.engine.facts.sheet import WEIGHTS, Sheet, statements
from compactlab.engine.words import RARITY, STEMS, stems_of

Worth = dict[str, float]

_WORD_WEIGHTS = {"user": 0.3, "assistant": 0.16, "call": 0.05, "tool": 0.05}
# A long clause of ordinary words should not outweigh a value.
_MOST_FROM_WORDS = 0.6
_DONE_WEIGHT = 0.3
_REQUEST_WORD_WEIGHT = 0.04
_FOCUS_WEIGHT = 4.0
_FIELDS_WEIGHT = 0.1
_DISCLOSURE_WEIGHT = 1.4
# A longer chain of subjects adds nothing that a reader could follow.
_LARGEST_GROUP = 8
# A known value beside a new subject is news too: a second hotel at the same price.
_PAIR_SHARE = 0.2
# Below this worth for each token, a note is small talk.
_LEAST_DENSITY = 0.002
# A note this close to the best is taken without sorting it again.
_NEAR_ENOUGH = 0.97


def worth_of(sheet: Sheet, index: int, values_only: bool = False) -> Worth:
    """What a note says, item by item. An item counts only the first time that it is said."""
    note, weights = sheet.notes[index], sheet.weights
    clause = note.clause
    worth: Worth = {}
    if not values_only:
        share = _WORD_WEIGHTS[note.role] * (0.5 if clause.cues & Cue.QUESTION else 1)
        worth = {word: share * RARITY[word] ** 2 for word in clause.words}
        if (total := sum(worth.values())) > _MOST_FROM_WORDS:
            worth = {word: weight * _MOST_FROM_WORDS / total for word, weight in worth.items()}
        if clause.cues & Cue.REQUEST and note.role == "user":
            worth = {word: weight + _REQUEST_WORD_WEIGHT for word, weight in worth.items()}
    if clause.cues & (Cue.DONE | Cue.QUESTION) == Cue.DONE and note.role == "assistant":
        worth[clause.text.lower()] = _DONE_WEIGHT
    subject = _subject(sheet, note) if clause.values and note.role != "tool" and not values_only else ""
    for value in clause.values:
        key = value.text.lower()
        worth[key] = weights[key]
        if subject and value.kind in ("amount", "date", "time", "quantity"):
            worth[f"{subject}\0{key}"] = weights[key] * _PAIR_SHARE
    if (note.record >= 0 or clause.verbatim) and not is_identifier(clause):
        # "Status cancelled" is news for each record that it is said of, and so is a line of code each time.
        worth[f"\0{index}"] = (
            _DONE_WEIGHT if clause.cues & (Cue.DONE | Cue.FAILED) else 0 if values_only else _FIELDS_WEIGHT
        )
    elif note.role == "user" and clause.cues & (Cue.DISCLOSURE | Cue.QUESTION | Cue.REQUEST) == Cue.DISCLOSURE:
        worth[clause.text.lower()] = _DISCLOSURE_WEIGHT * max(map(RARITY.__getitem__, clause.words), default=0)
    elif note.role == "user" and clause.cues & Cue.CHANGE and clause.words:
        worth[clause.text.lower()] = _DONE_WEIGHT
    for statement in statements(note):
        worth[statement.text.lower()] = WEIGHTS[statement.kind] * min(len(clause.words) / 2, 1)
    return worth


def _subject(sheet: Sheet, note: Note) -> str:
    for holder in (note, *(sheet.notes[need] for need in note.needs)):
        for value in holder.clause.values:
            if value.kind in ("name", "identifier"):
                return value.text
    return ""


def best_first(
    sheet: Sheet, cost: Callable[[int], float], known: Iterable[str], prose_tokens: float, focus: str = ""
) -> Iterator[list[int]]:
    """Groups of notes, each a note with those that it needs, by falling worth for each token.

    Once `prose_tokens` are spent, only notes that hold a fact follow.

    This is greedy budgeted coverage. A note's score is refreshed only when it comes to the top, and its first score
    is a cheap guess from its length, so that most notes of a long history are never tokenized.
    """
    notes, covered, chosen = sheet.notes, set(known), set[int]()
    worths: dict[int, Worth] = {}
    values_only = prose_tokens <= 0
    replacing: dict[int, list[int]] = {}
    for (index, value), (new_index, _) in sheet.changes.outdated.items():
        if value.kind not in CONTACT_WORDS:
            replacing.setdefault(index, []).append(new_index)
    dependents: dict[int, list[int]] = {}
    focused = _about(sheet, focus)

    def worth(index: int) -> Worth:
        if index not in worths:
            worths[index] = worth_of(sheet, index, values_only)
            if index in focused:
                worths[index][notes[index].clause.text] = _FOCUS_WEIGHT
        return worths[index]

    heap = [*_guesses(sheet), *((-1e9, index) for index in focused)]
    heapq.heapify(heap)
    while heap:
        _, index = heapq.heappop(heap)
        if index in chosen or all(item in covered or not weight for item, weight in worth(index).items()):
            continue
        group = [index]
        for member in group:
            needs = dict.fromkeys((*notes[member].needs, *replacing.get(member, ())))
            group += [
                need for need in needs if need not in chosen and need not in group and len(group) < _LARGEST_GROUP
            ]
        said = {item: weight for member in reversed(group) for item, weight in worth(member).items()}
        gain = sum([weight for item, weight in said.items() if item not in covered])
        # A note is tokenized only once it would be the best even at its shortest.
        if heap and len(group) == 1 and (at_best := gain / _least_cost(notes[index])) < -heap[0][0] * _NEAR_ENOUGH:
            heapq.heappush(heap, (-at_best, index))
            continue
        density = gain / sum(map(cost, group))
        for member in group[1:]:
            dependents.setdefault(member, []).append(index)
        if density < _LEAST_DENSITY:
            continue
        if heap and density < -heap[0][0] * _NEAR_ENOUGH:
            heapq.heappush(heap, (-density, index))
            continue
        chosen.update(group)
        covered.update(said)
        for member in group:
            # Its dependents just became cheaper.
            for dependent in set(dependents.pop(member, ())):
                heapq.heappush(heap, (-1e9, dependent))
        prose_tokens -= sum(map(cost, group))
        if prose_tokens <= 0 and not values_only:
            values_only = True
            worths.clear()
        yield group


def _least_cost(note: Note) -> float:
    cost = 2.5 + 0.8 * len(note.clause.words)
    for value in note.clause.values:
        cost += 1 + len(value.text) / 6
    return cost


def _about(sheet: Sheet, focus: str) -> set[int]:
    stems = set(stems_of(focus))
    if not stems:
        return set()
    return {i for i, note in enumerate(sheet.notes) if any(STEMS[word] in stems for word in note.clause.words)}


def _guesses(sheet: Sheet) -> list[tuple[float, int]]:
    """Optimistic scores, negated for the heap."""
    weights, heap = sheet.weights, []
    for index, note in enumerate(sheet.notes):
        clause = note.clause
        if clause.words or clause.values:
            worth = min(len(clause.words) * _WORD_WEIGHTS[note.role] * 0.6, _MOST_FROM_WORDS)
            for value in clause.values:
                worth += weights[value.text.lower()] * 1.2
            if clause.cues & (Cue.PREFERENCE | Cue.PROMISE | Cue.DONE | Cue.DISCLOSURE | Cue.CHANGE):
                worth += 1.2
            heap.append((-worth / _least_cost(note), index))
    return heap
