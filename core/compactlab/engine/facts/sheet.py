"""The fact sheet of some messages: their values, what each is worth, and which no longer hold."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from compactlab.caching import SharedCache
from compactlab.engine.facts.change_talk import Mention
from compactlab.engine.facts.chinese_names import reads_as_ordinary
from compactlab.engine.facts.cues import Cue
from compactlab.engine.facts.notes import Note, is_list
from compactlab.engine.facts.reading import MAX_CACHED_NOTES, Reading, bookmark
from compactlab.engine.facts.required import find_required
from compactlab.engine.facts.values import EXACT_KINDS, Kind, Value
from compactlab.engine.history import History
from compactlab.engine.matching import Haystack
from compactlab.engine.messages import Message
from compactlab.engine.policy import RequiredField
from compactlab.engine.words import PROPER, RARITY, STEMS, has_han

# What losing one costs. A name or a date can be asked for again; an order number often cannot.
WEIGHTS: dict[Kind, float] = {
    "required": 8.0,
    "identifier": 4.0,
    "email": 2.0,
    "phone": 2.0,
    "address": 2.5,
    "path": 1.5,
    "preference": 1.2,
    "amount": 1.0,
    "name": 1.0,
    "date": 0.9,
    "time": 0.9,
    "promise": 0.6,
    "quantity": 0.45,
}
_ROLE_WEIGHTS = {"user": 1.25, "assistant": 1.0, "call": 1.0, "tool": 0.7}
# A message with more values than this is a listing, most of which nobody will ask about.
_LISTING = 8
_DOUBTS = Cue.QUESTION | Cue.NEGATION | Cue.CONDITION


@dataclass(frozen=True)
class Fact:
    kind: Kind
    text: str
    position: int
    """Where it was first said."""
    clause: str
    """The words that it was said in."""
    label: str = ""
    """The name of a required field."""
    replaced_by: str | None = None


class Sheet:
    def __init__(
        self, messages: Sequence[Message], fields: Sequence[RequiredField] = (), reading: Reading | None = None
    ) -> None:
        self.messages = messages
        self.notes, self.changes = (reading or Reading()).finished(messages)
        self.required = find_required(messages, fields)
        self.derived: dict[Hashable, Any] = {}
        """What others work out from this sheet, kept as long as it is."""
        self.words = sum([len(note.clause.words) for note in self.notes])

    def replacement(self, mention: Mention) -> Value | None:
        """What holds now in place of an outdated mention."""
        if mention not in self.changes.outdated:
            return None
        while mention in self.changes.outdated:
            mention = self.changes.outdated[mention]
        return mention[1]

    @cached_property
    def outdated_by_position(self) -> dict[int, dict[Value, Value]]:
        """For each message that holds outdated values, what holds now in place of each."""
        found: dict[int, dict[Value, Value]] = {}
        for mention in self.changes.outdated:
            if new := self.replacement(mention):
                found.setdefault(self.notes[mention[0]].position, {})[mention[1]] = new
        return found

    @cached_property
    def positions(self) -> dict[Value, set[int]]:
        """Where each value is mentioned."""
        found: dict[Value, set[int]] = {}
        for note in self.notes:
            for value in note.clause.values:
                found.setdefault(value, set()).add(note.position)
        return found

    @cached_property
    def facts(self) -> list[Fact]:
        """Each distinct value once. It is outdated only if every mention of it is."""
        facts: dict[str, Fact] = {}
        outdated = self.changes.outdated
        for index, note in enumerate(self.notes):
            for value in (*note.clause.values, *statements(note)):
                if _is_plain_count(value) and (index, value) not in outdated:
                    continue
                known = facts.get(key := value.text.lower())
                if known is None and self._is_doubtful_name(value, note):
                    continue
                if known is None or (known.replaced_by and (index, value) not in outdated):
                    new = self.replacement((index, value))
                    said = f"{note.clause.label} {note.clause.text}".strip()
                    facts[key] = Fact(value.kind, value.text, note.position, said, "", new.text if new else None)
        for found in self.required:
            known = facts.get(key := found.value.text.lower())
            if known is None or known.kind != "required":
                said, new_text = (known.clause, known.replaced_by) if known else (found.value.text, None)
                facts[key] = Fact("required", found.value.text, found.position, said, found.label, new_text)
        return sorted(facts.values(), key=lambda fact: fact.position)

    def _is_doubtful_name(self, value: Value, note: Note) -> bool:
        """A summary had better keep it, but with no other sign of a name it is not listed as one."""
        (kind, word), clause = value, note.clause
        if kind != "name" or note.record >= 0:
            return False
        if has_han(word):
            return reads_as_ordinary(word, clause.text)
        only_opens = word.isalpha() and word.istitle() and clause.text.startswith(word) and not PROPER[word.lower()]
        answers = any(self.notes[need].clause.cues & Cue.QUESTION for need in note.needs)
        return only_opens and not (answers or clause.cues & Cue.PERSONAL or len(self.positions[value]) > 1)

    @cached_property
    def required_values(self) -> dict[str, list[str]]:
        """By field, its values that still hold, the latest last."""
        if not self.required:
            return {}
        gone = {fact.text for fact in self.facts if fact.replaced_by}
        gone_text = Haystack("\n".join(gone))
        live_text = Haystack("\n".join(fact.text for fact in self.facts if not fact.replaced_by and not fact.label))
        values: dict[str, dict[str, None]] = {}
        for found in self.required:
            text = found.value.text
            holds_outdated = any(old in Haystack(text) for old in gone)
            if not holds_outdated and (text not in gone_text or text in live_text):
                values.setdefault(found.label, {}).pop(text, None)
                values[found.label][text] = None
        return {label: list(texts) for label, texts in values.items()}

    @cached_property
    def weights(self) -> dict[str, float]:
        """By value, in lower case: more for what the user said, what was said again, and what was said lately."""
        holders = [(index, note) for index, note in enumerate(self.notes) if note.clause.values]
        crowding = [0] * len(self.messages)
        for _, note in holders:
            crowding[note.position] += len(note.clause.values)
        best: dict[str, float] = {}
        said: dict[str, int] = {}
        last = max(len(self.messages), 1)
        outdated = self.changes.outdated
        for index, note in holders:
            share = _ROLE_WEIGHTS[note.role] * (0.85 + 0.15 * note.position / last)
            thinning = (_LISTING / crowding[note.position]) ** 0.35 if crowding[note.position] > _LISTING else 1
            for value in note.clause.values:
                key = value.text.lower()
                weight = _weight(value, note) * share * (thinning if value.kind == "identifier" else thinning**2)
                if outdated and (index, value) in outdated:
                    weight = min(weight, 0.5)
                said[key] = said.get(key, 0) + (note.role != "tool")
                if weight > best.get(key, 0):
                    best[key] = weight
        return {key: weight * (1 + 0.2 * math.log(min(said[key], 8) or 1)) for key, weight in best.items()}

    @cached_property
    def exact_values(self) -> int:
        """How many identifiers, contact details and required values the user and the tools gave."""
        given = (note for note in self.notes if note.role != "assistant" or note.clause.cues & Cue.DONE)
        values = {value for note in given for value in note.clause.values if value.kind in EXACT_KINDS}
        return len(values) + len(self.required_values)

    @cached_property
    def open_promises(self) -> set[int]:
        """The promises that no later message reports as done."""
        waiting: dict[int, set[str]] = {}
        for index, note in enumerate(self.notes):
            cues = note.clause.cues
            if note.role == "user" or not cues & (Cue.DONE | Cue.PROMISE):
                continue
            about = {STEMS[word] for word in note.clause.words if RARITY[word] > 0.2}
            if is_promise(note):
                waiting[index] = about
                if len(waiting) > 50:
                    del waiting[next(iter(waiting))]
            elif cues & Cue.DONE and not cues & (Cue.NEGATION | Cue.QUESTION):
                waiting = {
                    promise: words
                    for promise, words in waiting.items()
                    if self.notes[promise].position == note.position or (words and words.isdisjoint(about))
                }
        return set(waiting)


def _is_plain_count(value: Value) -> bool:
    """Such as "two" or "10". Finding one in a text says nothing about what was counted."""
    text = value.text
    return value.kind == "quantity" and text.isascii() and (text.isalpha() or (text.isdigit() and len(text) < 3))


def _weight(value: Value, note: Note) -> float:
    kind, text = value
    weight = WEIGHTS[kind]
    if kind == "quantity":
        return weight * (0.4 if note.role != "user" and _is_plain_count(value) else 1.4 if "." in text else 1)
    if kind == "date" and text.lower() == "today":
        return weight * 0.3
    if kind == "name" and note.role != "user" and len(note.clause.values) > 1:
        # Of several things offered together, most are never mentioned again.
        names = [other.text for other in note.clause.values if other.kind == "name"]
        return weight * 0.6 if is_list(note.clause.text, names) else weight
    return weight


def is_promise(note: Note) -> bool:
    return note.role == "assistant" and note.clause.cues & (Cue.PROMISE | _DOUBTS) == Cue.PROMISE


def statements(note: Note) -> tuple[Value, ...]:
    """A clause is itself a fact where it is the user's preference or the assistant's promise."""
    clause = note.clause
    if not clause.cues & (Cue.PREFERENCE | Cue.PROMISE) or not clause.words:
        return ()
    if note.role == "user" and clause.cues & (Cue.PREFERENCE | Cue.QUESTION) == Cue.PREFERENCE:
        return (Value("preference", clause.text),)
    return (Value("promise", clause.text),) if is_promise(note) else ()


_sheets: SharedCache[Hashable, Sheet] = SharedCache(MAX_CACHED_NOTES, lambda sheet: len(sheet.notes) + 100)


def sheet_of(history: History, stop: int, fields: tuple[RequiredField, ...] = ()) -> Sheet:
    """The sheet of the first `stop` messages, shared by every policy that asks for the same ones."""
    key = history.key(stop), fields
    return _sheets.get(key, lambda: Sheet(history.between(0, stop), fields, bookmark(history, stop)))
