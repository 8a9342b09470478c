"""What a note is worth to a summary."""

from collections.abc import Container, Iterable
from math import hypot

from compactlab.engine.facts.cues import Cue
from compactlab.engine.facts.notes import Note, is_identifier
from compactlab.engine.facts.sheet import WEIGHTS, Sheet, statements
from compactlab.engine.words import RARITY

Worth = dict[str, float]

_WORD_WEIGHTS = {"user": 0.3, "assistant": 0.16, "call": 0.05, "tool": 0.05}
# A long clause of ordinary words should not outweigh a value.
_MOST_FROM_WORDS = 0.6
_HIGH_RARITY = 0.6
_DONE_WEIGHT = 0.3
_REQUEST_WORD_WEIGHT = 0.04
_FIELDS_WEIGHT = 0.1
_DISCLOSURE_WEIGHT = 1.4
# A known value beside a new subject is news too: a second hotel at the same price.
_PAIR_SHARE = 0.2
_PAIRED_KINDS = frozenset({"amount", "date", "time", "quantity"})


def worth_of(sheet: Sheet, index: int, values_only: bool = False) -> Worth:
    """What a note says, item by item. An item counts only the first time that it is said."""
    note, weights = sheet.notes[index], sheet.weights
    clause = note.clause
    worth: Worth = {}
    if not values_only:
        share = _WORD_WEIGHTS[note.role] * (0.5 if clause.cues & Cue.QUESTION else 1)
        share = min(share, _MOST_FROM_WORDS / (_rarity(dict.fromkeys(clause.words)) or 1))
        least = _REQUEST_WORD_WEIGHT if clause.cues & Cue.REQUEST and note.role == "user" else 0
        worth = {word: least + share * RARITY[word] ** 2 for word in clause.words}
    if clause.cues & (Cue.DONE | Cue.QUESTION) == Cue.DONE and note.role == "assistant":
        worth[clause.text.lower()] = _DONE_WEIGHT
    subject = _subject(sheet, note) if clause.values and note.role != "tool" and not values_only else ""
    for value in clause.values:
        key = value.text.lower()
        worth[key] = weights[key]
        if subject and value.kind in _PAIRED_KINDS:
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


def rough_worth(note: Note, weights: dict[str, float], covered: Container[str], closely: bool) -> float:
    """A generous guess at what `worth_of` adds to the covered items. Unless `closely`, it only counts the words."""
    clause = note.clause
    worth = _WORD_WEIGHTS[note.role] * (_rarity(clause.words) if closely else _HIGH_RARITY * len(clause.words))
    if worth > _MOST_FROM_WORDS:
        worth = _MOST_FROM_WORDS
    for kind, text in clause.values:
        if (key := text.lower()) not in covered:
            worth += weights[key]
        if kind in _PAIRED_KINDS and note.role != "tool":
            worth += weights[key] * _PAIR_SHARE
    if note.role != "user":
        if clause.cues & (Cue.PROMISE | Cue.DONE | Cue.FAILED):
            return worth + WEIGHTS["promise"]
    elif clause.cues & (Cue.PREFERENCE | Cue.DISCLOSURE):
        return worth + _DISCLOSURE_WEIGHT
    elif clause.cues & (Cue.CHANGE | Cue.REQUEST):
        return worth + _DONE_WEIGHT
    return worth + _FIELDS_WEIGHT if note.record >= 0 or clause.verbatim else worth


def _rarity(words: Iterable[str]) -> float:
    """The sum of the squares, so that one rare word outweighs several common ones."""
    return hypot(*map(RARITY.__getitem__, words)) ** 2
