"""The clauses of many messages in one list, each linked to the clauses that give it its subject."""

from collections import deque
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Self

from compactlab.engine.facts.clauses import Clause, read_prose
from compactlab.engine.facts.cues import Cue
from compactlab.engine.facts.records import read_records
from compactlab.engine.messages import Message
from compactlab.engine.patterns import lazy_re
from compactlab.engine.words import RARITY, has_han

# A name that nobody has used for this many messages is no longer what "it" means.
_SUBJECT_LIFETIME = 12
_NAMES_AN_OWNER = lazy_re(r"(?!.*[这那该它他她])\w{2,}的")
_OFFER = lazy_re(
    r"(?i)^(?:is|are|does|was) |\b(?:shall|should|may|can) i\b|\b(?:do|would) you\b.{0,12}\b(?:me|us) to\b"
    r"|是否|(?:要|确认|帮您|为您).*吗"
)
_DESCRIBES = lazy_re(r"The (?:[a-z]+ ){1,2}(?:is|was|are|name)\b|(?i:its?|their) (?!is a\b)|[它他]家?的?|周边|附近")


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
    record: int = -1
    """Equal for the notes of one tool call or result."""


class NoteReader:
    """Reads a history piece by piece. A copy shares its notes, so the notes of an earlier message are never altered."""

    def __init__(self) -> None:
        self.notes: list[Note] = []
        self.position = 0
        self._talk = _Talk(self.notes)
        self._calls: dict[str, tuple[str, range]] = {}

    def copy(self) -> Self:
        other = copy(self)
        other.notes, other._calls = self.notes.copy(), self._calls.copy()
        other._talk = self._talk.copy(other.notes)
        return other

    def read(self, messages: Sequence[Message]) -> None:
        notes, calls = self.notes, self._calls
        prose = read_prose(["" if message.role == "tool" else message.text for message in messages])
        results = iter(read_records([message.text for message in messages if message.role == "tool"]))
        asks = iter(read_records([call.arguments for message in messages for call in message.calls]))
        for position, (message, clauses) in enumerate(zip(messages, prose, strict=True), self.position):
            if message.role == "tool":
                name, arguments = calls.get(str(message.raw.get("tool_call_id") or ""), (message.name, range(0)))
                _link_result(notes, _add_record(notes, position, "tool", name, next(results)), arguments)
                continue
            self._talk.add(position, message, clauses)
            for call in message.calls:
                calls[call.id] = call.name, _add_record(notes, position, "call", call.name, next(asks))
        self.position += len(messages)


def _add_need(notes: list[Note], index: int, need: int) -> None:
    notes[index] = replace(notes[index], needs=(*notes[index].needs, need))


def _add_record(notes: list[Note], position: int, role: str, name: str, clauses: Sequence[Clause]) -> range:
    first = len(notes)
    notes += [
        Note(position, role, name, clause, () if clause.parent is None else (first + clause.parent,), first)
        for clause in clauses
    ]
    return range(first, len(notes))


def _link_result(notes: list[Note], result: range, arguments: range) -> None:
    """A result with no identifier of its own is about its call's arguments, and a failed call must show its failure."""
    if not result or not arguments:
        return
    if failures := [index for index in result[:3] if notes[index].clause.cues & Cue.FAILED]:
        for index in arguments:
            _add_need(notes, index, failures[0])
    for index in result:
        note = notes[index]
        if not note.needs and not is_identifier(note.clause):
            note.needs = (arguments[0],)


def is_identifier(clause: Clause) -> bool:
    return (
        bool(clause.values) and clause.values[0].kind == "identifier" and clause.text.startswith(clause.values[0].text)
    )


class _Talk:
    """Follows what the speakers are talking about."""

    def __init__(self, notes: list[Note]) -> None:
        self._notes = notes
        self._subject: int | None = None
        self._listed = -1
        """The last note that named several things, which leaves "it" unclear."""
        self._named: deque[int] = deque(maxlen=4)
        self._asked: Sequence[int] = ()
        """The questions of the last message that said anything, or failing those all its notes."""

    def copy(self, notes: list[Note]) -> Self:
        other = copy(self)
        other._notes, other._named = notes, self._named.copy()
        return other

    def add(self, position: int, message: Message, clauses: Sequence[Clause]) -> None:
        if not clauses:
            return
        notes, first, role, name = self._notes, len(self._notes), message.role, message.name
        if self._subject is not None and position - notes[self._subject].position > _SUBJECT_LIFETIME:
            self._subject = None
        anchor, questions = first, []
        for index, clause in enumerate(clauses, first):
            note, cues = Note(position, role, name, clause), clause.cues
            notes.append(note)
            if clause.parent is not None:
                note.needs = (first + clause.parent,)
            elif clause.values:
                note.needs = self._subject_of(index)
            if cues & Cue.PRESENTS and role == "assistant" and index not in self._named:
                # What is presented is the subject from here on, even if its name was not recognized.
                self._subject, note.needs = index, () if clause.parent is None else note.needs
            if cues & Cue.LEANING and anchor < index and _says_something(notes[anchor].clause):
                note.needs += (anchor,)
            else:
                anchor = index
            if cues & Cue.QUESTION:
                questions.append(index)
        if self._asked and _settles(clauses[0], notes[self._asked[-1]].clause):
            _add_need(notes, self._asked[-1], first)
        self._asked = questions or range(first, len(notes))

    def _answered(self, answer: Note) -> int | None:
        """Of the other speaker's questions, the one that shares the answer's words, or else the last."""
        asked = self._asked
        if not asked or self._notes[asked[-1]].role == answer.role:
            return None
        if len(asked) > 1:
            words = set(answer.clause.words)
            for at in asked[-4:-1]:
                if not words.isdisjoint(self._notes[at].clause.words):
                    return at
        return asked[-1]

    def _subject_of(self, index: int) -> tuple[int, ...]:
        note = self._notes[index]
        clause, question = note.clause, self._answered(note)
        names, said = [], ""
        for kind, text in clause.values:
            said += f"{text} "
            if kind == "name":
                names.append(text)
        bare = all(map(said.lower().__contains__, clause.words)) and not (names and clause.cues & Cue.PERSONAL)
        needs = (question,) if bare and question is not None and self._notes[question].clause.words else ()
        if names and self._subject is not None and note.role != "user" and _DESCRIBES.match(clause.text):
            # "The venue is in Soho" names a place, but is about the show.
            self._listed = index if is_list(clause.text, names) or has_han(clause.text) else self._listed
            return (self._subject,)
        if names:
            self._named.append(index)
            if is_list(clause.text, names):
                self._listed = index
            else:
                self._subject = index
            return needs
        if self._subject is None or (note.role == "user" and not bare and clause.cues & Cue.PERSONAL):
            return needs
        if question is None:
            return (self._subject,)
        if self._listed > self._subject:
            meant = self._asked_about(question, clause)
            return (self._subject if meant is None else meant, question)
        return (
            (self._subject, question)
            if _NAMES_AN_OWNER.match(self._notes[question].clause.text)
            else (self._subject, *needs)
        )

    def _asked_about(self, question: int, answer: Clause) -> int | None:
        """The earlier subject that a question goes back to, as "and the hotel's phone?" does after talk of a museum."""
        asking = self._notes[question].clause
        if any(value.kind == "name" for value in asking.values):
            return None
        nouns = {word for word in asking.words if RARITY[word] > 0.2}.difference(answer.words)
        for named in reversed(self._named):
            if not nouns.isdisjoint(self._notes[named].clause.words):
                return None if named == self._named[-1] else named
        return None


def _settles(reply: Clause, question: Clause) -> bool:
    """A no always matters. A yes matters where the question checks a claim or offers to do something."""
    return bool(reply.cues & Cue.REFUSAL or (reply.cues & Cue.ASSENT and _OFFER.search(question.text)))


def _says_something(clause: Clause) -> bool:
    """Not "sure" or "let me see", nor a request, which has no subject to lend."""
    if clause.values:
        return True
    return not clause.cues & (Cue.QUESTION | Cue.REQUEST) and any(RARITY[word] > 0.2 for word in clause.words)


def is_list(text: str, names: list[str]) -> bool:
    if len(names) < 2:
        return False
    between = text.partition(names[-2])[2].partition(names[-1])[0]
    return between.strip(" ,、") in ("", "or", "and", "和", "与", "或", "或者", "还有", "以及")
