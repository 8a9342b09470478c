"""Which values were later changed, and to what.

Calling a live value outdated misleads as much as the reverse, so each rule asks for evidence that both values are
about the same thing.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Self

from compactlab.engine.facts.change_talk import (
    LOOK_AHEAD,
    Mention,
    is_denied,
    is_new,
    is_old,
    leading_to,
    reports_change,
)
from compactlab.engine.facts.contacts import CONTACT_WORDS, Slot, follow_contacts
from compactlab.engine.facts.cues import Cue
from compactlab.engine.facts.notes import Note
from compactlab.engine.facts.sameness import among, same
from compactlab.engine.facts.values import Kind, Value
from compactlab.engine.patterns import lazy_re
from compactlab.engine.words import RARITY, STEMS, words_of

_SETTINGS: tuple[Kind, ...] = ("date", "time", "amount", "quantity", "identifier")
_MISTAKE = lazy_re(r"(?i)wrong|typo|meant|correction|错|不对")
_NOT_A_SUBJECT = frozenset(
    STEMS[word]
    for word in """change move update instead actually make switch new want need like raise lower push reschedule
    go back date time think better typo wrong meant correction
    改到 改成 改为 换成 调整 推迟 提前 时间 日期 应该 需要""".split()  # noqa: SIM905
)
# How far back, in mentions of one kind, a change looks for the value that it replaces.
_LOOK_BACK = 40


@dataclass
class Changes:
    outdated: dict[Mention, Mention] = field(default_factory=dict)
    """Each mention of a value that no longer holds, with the mention that replaced it."""
    current: dict[tuple[Kind, str], Mention] = field(default_factory=dict)
    """By kind and purpose, the contact details in force after a change."""
    held: list[Mention] = field(default_factory=list)
    """The contact details in force, changed or not, and those just before them."""
    doubted: set[Value] = field(default_factory=set)
    """Contact details that were changed to something in no known form."""


class ChangeFollower:
    """Follows a growing list of notes. Only those from position `since` on may change a value."""

    def __init__(self, since: int = 0) -> None:
        self._since, self._followed = since, 0
        self._mentions: dict[Kind, list[Mention]] = {kind: [] for kind in (*CONTACT_WORDS, *_SETTINGS)}
        self._slots: dict[Kind, dict[str, Slot]] = {kind: {} for kind in CONTACT_WORDS}
        self._outdated: dict[Kind, dict[Mention, Mention]] = {kind: {} for kind in _SETTINGS}

    def copy(self) -> Self:
        other = copy(self)
        other._mentions = {kind: mentions.copy() for kind, mentions in self._mentions.items()}
        other._slots = {kind: {use: copy(slot) for use, slot in slots.items()} for kind, slots in self._slots.items()}
        other._outdated = {kind: outdated.copy() for kind, outdated in self._outdated.items()}
        return other

    def follow_settled(self, notes: Sequence[Note]) -> None:
        """Follows the messages whose changes no further note can deny."""
        if len(notes) > LOOK_AHEAD:
            position = notes[-LOOK_AHEAD - 1].position
            self._follow(notes, bisect_left(notes, position, key=lambda note: note.position))

    def finish(self, notes: Sequence[Note]) -> Changes:
        self._follow(notes, len(notes))
        changes = Changes()
        for kind, slots in self._slots.items():
            _mark_contacts(notes, kind, self._mentions[kind], slots, changes, self._since)
        for outdated in self._outdated.values():
            changes.outdated |= outdated
        return changes

    def _follow(self, notes: Sequence[Note], stop: int) -> None:
        new: dict[Kind, list[Mention]] = defaultdict(list)
        talk = []
        for index, note in enumerate(notes[self._followed : stop], self._followed):
            for value in note.clause.values:
                new[value.kind].append((index, value))
            if note.clause.cues & Cue.CHANGE:
                talk.append(index)
        for kind, mentions in self._mentions.items():
            start = len(mentions)
            mentions += new[kind]
            if kind in CONTACT_WORDS:
                follow_contacts(notes, kind, new[kind], talk, self._slots[kind])
            else:
                _follow_settings(notes, mentions, start, self._outdated[kind], self._since)
        self._followed = stop


def _mark_contacts(
    notes: Sequence[Note], kind: Kind, mentions: list[Mention], slots: dict[str, Slot], changes: Changes, since: int
) -> None:
    for purpose, slot in slots.items():
        changes.held += [slot.values[0], *slot.values[-2:]]
        if not slot.certain:
            changes.doubted.add(slot.values[-1][1])
        elif slot.changed_at >= since:
            changes.current[kind, purpose] = slot.values[-1]
    in_force = among([slot.values[-1][1] for slot in slots.values()])
    moved = [(among([v for _, v in s.values]), s.values[-1]) for s in slots.values() if s.changed_at >= since]
    live: dict[Value, bool] = {}
    verdicts: dict[Value, Mention | None] = {}
    for index, value in mentions:
        if value not in live:
            live[value] = in_force(value)
        if live[value]:
            continue
        if value not in verdicts:
            verdicts[value] = next((new for was_there, new in moved if was_there(value)), None)
        if new := verdicts[value]:
            changes.outdated[index, value] = new
        elif "" in slots and notes[index].clause.cues & Cue.CHANGE and is_old(notes[index], value):
            changes.outdated[index, value] = slots[""].values[-1]


def _follow_settings(
    notes: Sequence[Note], mentions: list[Mention], start: int, outdated: dict[Mention, Mention], since: int
) -> None:
    for number, (index, value) in enumerate(mentions[start:], start):
        note = notes[index]
        if not note.clause.cues & Cue.CHANGE or note.position < since or not _makes_a_change(notes, index, value):
            continue
        earlier = [m for m in mentions[max(number - _LOOK_BACK, 0) : number] if m not in outdated]
        subject = _nouns(note.clause.text.partition(value.text)[0], note)
        named = [v for v in note.clause.values if v.kind == value.kind and v != value and is_old(note, v)]
        old = (index, named[0]) if named else _replaced(notes, earlier, note, subject, value)
        if old is None:
            continue
        outdated[old] = (index, value)
        for mention in earlier:
            other = notes[mention[0]]
            echoes = abs(notes[old[0]].position - other.position) == 1
            if same(mention[1], old[1]) and (echoes or (subject and subject <= _nouns(other.clause.text, other))):
                outdated[mention] = (index, value)


def _makes_a_change(notes: Sequence[Note], index: int, value: Value) -> bool:
    note = notes[index]
    asks = note.role == "user" and not note.clause.cues & Cue.CONDITION
    if not (asks or reports_change(note)) or not is_new(note, value) or is_denied(notes, index):
        return False
    # "Change it to order B" is about another order; only a mistake makes an identifier wrong.
    return value.kind != "identifier" or any(_MISTAKE.search(n.clause.text) for n in leading_to(notes, index, 0))


def _replaced(
    notes: Sequence[Note], earlier: list[Mention], note: Note, subject: set[str], new: Value
) -> Mention | None:
    """The one earlier value that was said of the same subject."""
    fitting = []
    for index, value in earlier:
        other = notes[index]
        if other.position == note.position or _unit(value) != _unit(new):
            continue
        # "Make it three" names no subject, so it can only be about what was just said.
        if subject <= _nouns(other.clause.text, other) if subject else note.position - other.position <= 2:
            fitting.append((index, value))
    if not fitting or same(fitting[-1][1], new) or not all(same(value, fitting[-1][1]) for _, value in fitting):
        return None
    return fitting[-1]


def _unit(value: Value) -> str:
    counted = value.kind == "quantity" and not value.text.isascii()
    return value.text.lstrip("0123456789.,零一二两三四五六七八九十 ") if counted else ""


def _nouns(text: str, note: Note) -> set[str]:
    """The stems in some of a note's text that say what it is about."""
    said = " ".join(value.text for value in note.clause.values if value.kind != "name").lower()
    words = (word for word in words_of(text) if word not in said and not word[0].isdigit())
    return {STEMS[word] for word in words if RARITY[word] and len(word) > 1} - _NOT_A_SUBJECT - {""}
