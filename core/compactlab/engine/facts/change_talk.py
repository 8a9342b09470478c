"""How people say that a value is old or new, and that a change was made or refused."""

from collections.abc import Sequence
from itertools import islice, takewhile

from compactlab.engine.facts.cues import Cue
from compactlab.engine.facts.notes import Note
from compactlab.engine.facts.values import Value
from compactlab.engine.patterns import lazy_re

Mention = tuple[int, Value]
"""A note's index and one of its values."""

LOOK_AHEAD = 40
"""How many later notes can decide whether a change was made."""

_CHANGE_VERB = r"(?:chang|mov|switch|reschedul|push|rais|updat|lower)\w+"
_BEFORE_OLD = lazy_re(
    r"(?i)(?:\bnot(?: to| at| on)?|instead of|rather than|no longer(?: \w+){0,2}|(?:old|previous)(?: \w+){1,2}[,:]?"
    rf"|forget|replaces?|{_CHANGE_VERB}(?: (?!to\b)\S+){{0,6}} from"
    r"|不是|从|由|[原旧][^，。]{0,5}|[别不][要再用]?[寄送发用][到去]?)\s?$"
)
_AFTER_OLD = lazy_re(r"(?i)\s?(?:(?:is|was) (?:wrong|old|no longer)|[改换][成为到]|不[用要对]了?|作废)")
_BEFORE_NEW = lazy_re(
    rf"(?i)(?:{_CHANGE_VERB}(?: \S+){{0,8}} to(?: \w+day,?)?|make (?:it|that)|is now|meant"
    r"|(?:actually|sorry|correction)\b.{0,30}(?:\bis|'s|\bbe)|[改换迟前挪整][成为到至]|改|应该是|而是)\s?$"
)
_AFTER_NEW = lazy_re(r"(?i)(?: \w+){0,2},? (?:instead|rather than|not )")
_MADE = lazy_re(
    r"(?i)(?:['’]ve|\bhave|\bhas|\bis|\bwas|^)(?: been| now| just| successfully)* ?"
    r"(?:changed|updated|switched|moved|redirected|corrected|rescheduled)\b|\b(?:is|will) now\b|\bnew \w+ is\b"
    r"|已经?(?:[为帮给][你您])?(?:[把将].{0,12})?(?:改|修改|更新|更改|变更|换|调整)|改好了"
)
_NOT_TO_CHANGE = lazy_re(
    r"(?i)(?:n['’]t|\bnot|cannot|no need to)(?: be| been)? (?:chang|updat|mov|reschedul|switch)|(?:不|不用"
    r"|别)再?(?:修改|更改|改|换)"
)
_CANNOT = lazy_re(
    r"(?i)can['’]?t|cannot|couldn['’]t|unable|not (?:possible|able|allowed|available)|too late|locked|unfortunately"
    r"|already (?:shipped|left|been)|failed|\berror\b|无法|没法|不能|不支持|改不了|锁定|已经?发[货出]|失败"
)


def is_old(note: Note, value: Value) -> bool:
    before, _, after = note.clause.text.partition(value.text)
    return bool(_BEFORE_OLD.search(before[-80:]) or _AFTER_OLD.match(after))


def is_new(note: Note, value: Value) -> bool:
    before, _, after = note.clause.text.partition(value.text)
    return bool(_BEFORE_NEW.search(before[-120:]) or _AFTER_NEW.match(after)) and not is_old(note, value)


def reports_change(note: Note) -> bool:
    doubtful = note.clause.cues & (Cue.QUESTION | Cue.CONDITION) or _NOT_TO_CHANGE.search(note.clause.text)
    return note.role == "assistant" and not doubtful and _MADE.search(note.clause.text) is not None


def is_denied(notes: Sequence[Note], index: int) -> bool:
    """The clause says not to change, or the reply to it says that the change could not be made."""
    note = notes[index]
    if _NOT_TO_CHANGE.search(note.clause.text):
        return True
    if note.role == "assistant":
        return False
    later = (notes[at] for at in range(index + 1, len(notes)))
    reply = list(takewhile(lambda n: n.role != "user" or n.position == note.position, islice(later, LOOK_AHEAD)))
    said = [other for other in reply if other.role == "assistant"]
    failed = any(other.role == "tool" and other.clause.cues & Cue.FAILED for other in reply)
    refused = failed or any(_CANNOT.search(other.clause.text) for other in said[:3])
    return refused and not any(map(reports_change, said))


def leading_to(notes: Sequence[Note], index: int, messages: int) -> list[Note]:
    """The note and those before it, in its own message and the last few."""
    position = notes[index].position
    return [note for note in notes[max(index - 12, 0) : index + 1] if position - note.position <= messages]
