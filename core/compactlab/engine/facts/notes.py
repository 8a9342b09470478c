"""The clauses of many messages in one list, each linked to the clauses that give it its subject."""

from collections.abc import Sequence
from dataclasses import dataclass

import regex

from compactlab.engine.facts.clauses import PROSE, Clause
from compactlab.engine.facts.cues import Cue
from compactlab.engine.facts.records import RECORDS
from compactlab.engine.facts.values import Value
from compactlab.engine.messages import Message
from compactlab.engine.policy import RequiredField
from compactlab.errors import InputError

# A name that nobody has used for this many messages is no longer what "it" means.
_SUBJECT_LIFETIME = 12
_PATTERN_SECONDS = 0.25


@dataclass(slots=True)
class Note:
    position: int
    role: str
    """A message's role, or `call` for the arguments of a tool call."""
    name: str
    """The speaker or the tool."""
    clause: Clause
    needs: tuple[int, ...] = ()
    """The notes without which this one would mislead."""


@dataclass(frozen=True)
class Required:
    label: str
    value: Value
    position: int


def read_notes(messages: Sequence[Message]) -> list[Note]:
    notes: list[Note] = []
    talk = _Talk(notes)
    calls: dict[str, tuple[str, range]] = {}
    for position, message in enumerate(messages):
        if message.role == "tool":
            name, arguments = calls.get(str(message.raw.get("tool_call_id") or ""), (message.name, range(0)))
            _link_result(notes, _add_record(notes, position, "tool", name, message.text), arguments)
            continue
        talk.add(position, message)
        for call in message.calls:
            calls[call.id] = call.name, _add_record(notes, position, "call", call.name, call.arguments)
    return notes


def find_required(messages: Sequence[Message], fields: Sequence[RequiredField]) -> list[Required]:
    found = []
    for field in fields:
        pattern = regex.compile(field.pattern)
        try:
            for position, message in enumerate(messages):
                for match in pattern.finditer(message.full_text, timeout=_PATTERN_SECONDS):
                    if text := (match[1 if pattern.groups else 0] or "").strip():
                        found.append(Required(field.name, Value("required", text), position))
        except TimeoutError:
            raise InputError(f"The pattern of the required field {field.name!r} takes too long. Simplify it.") from None
    return found


def _add_record(notes: list[Note], position: int, role: str, name: str, text: str) -> range:
    first = len(notes)
    notes += [
        Note(position, role, name, clause, () if clause.parent is None else (first + clause.parent,))
        for clause in RECORDS[text]
    ]
    return range(first, len(notes))


def _link_result(notes: list[Note], result: range, arguments: range) -> None:
    """A result with no identifier of its own is about its call's arguments, and a failed call must show its failure."""
    if not result or not arguments:
        return
    if len(result) <= 2 and notes[result[0]].clause.cues & Cue.NEGATION:
        for index in arguments:
            notes[index].needs += (result[0],)
    for index in result:
        note = notes[index]
        if not note.needs and not (len(note.clause.values) == 1 and note.clause.values[0].kind == "identifier"):
            note.needs = (arguments[0],)


class _Talk:
    """Follows what the speakers are talking about."""

    def __init__(self, notes: list[Note]) -> None:
        self._notes = notes
        self._subject: int | None = None
        self._listed = -1
        """The last note that named several things, which leaves "it" unclear."""
        self._previous = range(0)

    def add(self, position: int, message: Message) -> None:
        notes, first = self._notes, len(self._notes)
        asked = [index for index in self._previous if notes[index].clause.cues & Cue.QUESTION] or self._previous
        question = asked[-1] if asked else None
        if self._subject is not None and position - notes[self._subject].position > _SUBJECT_LIFETIME:
            self._subject = None
        for index, clause in enumerate(PROSE[message.text], first):
            note = Note(position, message.role, message.name, clause)
            notes.append(note)
            if clause.parent is not None:
                note.needs = (first + clause.parent,)
            elif clause.values:
                note.needs = self._subject_of(index, question)
            if index == first and clause.cues & Cue.REFUSAL and question is not None:
                notes[question].needs += (index,)
        if len(notes) > first:
            self._previous = range(first, len(notes))

    def _subject_of(self, index: int, question: int | None) -> tuple[int, ...]:
        note = self._notes[index]
        clause = note.clause
        names = [value.text for value in clause.values if value.kind == "name"]
        said = " ".join(value.text for value in clause.values).lower()
        bare = all(word in said for word in clause.words)
        if question is not None and self._notes[question].role == note.role:
            question = None
        needs = (question,) if bare and question is not None and self._notes[question].clause.words else ()
        if names:
            if len(names) > 1 and _is_list(clause.text, names):
                self._listed = index
            else:
                self._subject = index
            return needs
        if self._subject is None or (note.role == "user" and not bare and clause.cues & Cue.PERSONAL):
            return needs
        if self._listed > self._subject and question is not None:
            return (self._subject, question)
        return (self._subject, *needs)


def _is_list(text: str, names: list[str]) -> bool:
    between = text.partition(names[-2])[2].partition(names[-1])[0]
    return between.strip(" ,、") in ("", "or", "and", "和", "与", "或")
