"""Which values were later changed, and to what.

Calling a live value outdated misleads as much as the reverse, so each rule asks for evidence that both values are
about the same thing.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from compactlab.caching import TextCache
from compactlab.engine.facts.cues import Cue
from compactlab.engine.facts.notes import Note
from compactlab.engine.facts.values import Kind, Value
from compactlab.engine.matching import normalize
from compactlab.engine.words import RARITY, STEMS

Mention = tuple[int, Value]
"""A note's index and one of its values."""

_CONTACTS: dict[Kind, re.Pattern[str]] = {
    "address": re.compile(r"(?i)address|地址"),
    "phone": re.compile(r"(?i)phone|number|电话|手机|号码"),
    "email": re.compile(r"(?i)e-?mail|邮箱"),
}
_SETTINGS: tuple[Kind, ...] = ("date", "time", "amount", "quantity", "identifier")
_OWNED = re.compile(
    r"(?i)\b(?:my|your)\s(?:\w+\s){0,2}(?:address|phone|number|e-?mail)|\bi live\b|\b(?:ship|deliver|send"
    r"|sent\b|mail\b)"
    r"|on file|(?:\b|_)(?:order|parcel|package|account|customer|user)|收货|收件|[寄送发][到至往]|我住"
    r"|[我您]的|我家|联系(?:电话|方式)|订单"
)
_THEIRS = re.compile(
    r"(?i)\b(?:our|their|its|store|warehouse|shop)\b|\b(?:reach|call|contact|email) (?:us|them)|我们|门店"
    r"|仓库|客服|[他它]"
)
_PURPOSE = re.compile(r"(?i)billing|invoice|return|pick-?up|backup|emergency|\bfax|发票|账单|退货|取件|备用|紧急")
_SOMEONE_ELSE = re.compile(r"(?i)\bmy \w+['’]s|\b(?:his|her)\b|我(?:妈|爸|老婆|老公|朋友|同事|姐|哥|弟|妹|儿子|女儿)")
_ADDITION = re.compile(r"(?i)\b(?:also|another|second|other|too|as well|gift)\b|另|也[寄送发]|第二|再[寄送]")
_UPDATING_TOOL = re.compile(r"(?i)update|change|modify|set_")
_BEFORE_OLD = re.compile(
    r"(?i)(?:\bnot(?: to| at| on)?|instead of|rather than|no longer(?: \w+){0,2}|(?:old"
    r"|previous)(?: \w+){1,2}[,:]?|forget|replaces?"
    r"|(?:chang|mov|switch|reschedul|push|rais|updat|lower)\w+(?: (?!to\b)\S+){0,6} from|不是|从|由"
    r"|[原旧][^，。]{0,5}|[别不][要再用]?[寄送发用][到去]?)\s?$"
)
_AFTER_OLD = re.compile(r"(?i)\s?(?:(?:is|was) (?:wrong|old|no longer)|[改换][成为到]|不[用要对]了?|作废)")
_BEFORE_NEW = re.compile(
    r"(?i)(?:(?:chang|mov|switch|reschedul|push|rais|updat|lower)\w+(?: \S+){0,8} to(?: \w+day,?)?"
    r"|make (?:it|that)|is now|meant"
    r"|(?:actually|sorry|correction)\b.{0,30}(?:\bis|'s|\bbe)|[改换迟前挪整][成为到至]|改|应该是|而是)\s?$"
)
_AFTER_NEW = re.compile(r"(?i)(?: \w+){0,2},? (?:instead|rather than|not )")
_MISTAKE = re.compile(r"(?i)wrong|typo|meant|correction|错|不对")
_STREET_WORDS = re.compile(r"\b(?:street|st|avenue|ave|road|rd|boulevard|blvd|lane|ln|drive|dr|apartment|apt)\b|\W")
_CHANGE_STEMS = frozenset(
    {"chang", "move", "updat", "instead", "actual", "make", "switch", "new", "want", "need", "like"}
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
    """The contact details in force, changed or not."""


def find_changes(notes: Sequence[Note], since: int = 0) -> Changes:
    mentions: dict[Kind, list[Mention]] = defaultdict(list)
    for index, note in enumerate(notes):
        for value in note.clause.values:
            mentions[value.kind].append((index, value))
    changes = Changes()
    for kind in _CONTACTS:
        _follow_contacts(notes, kind, mentions[kind], changes, since)
    for setting in _SETTINGS:
        _follow_settings(notes, mentions[setting], changes, since)
    return changes


def _follow_contacts(notes: Sequence[Note], kind: Kind, mentions: list[Mention], changes: Changes, since: int) -> None:
    holders: dict[str, Mention] = {}
    replaced: dict[str, str] = {}
    for mention in mentions:
        index, value = mention
        note = notes[index]
        near = _near(notes, index)
        if _is_old(note, value) or (note.role == "assistant" and _THEIRS.search(near) and not _OWNED.search(near)):
            continue
        announced = _announces_change(notes, index, kind)
        owned = _OWNED.search(near) or (note.role == "user" and (kind != "address" or _was_asked(notes, index, kind)))
        if not (announced or owned) or _denied(notes, index):
            continue
        marked = _PURPOSE.search(near) or (kind != "address" and _SOMEONE_ELSE.search(near))
        purpose = marked[0].lower() if marked else ""
        holder = holders.setdefault(purpose, mention)
        restated = note.role == "user" and not note.clause.cues & Cue.QUESTION and not _ADDITION.search(near)
        if _same(holder[1], value) or not (announced or restated) or _other_order(notes, holder[0], index):
            continue
        holders[purpose] = changes.current[kind, purpose] = mention
        if note.position >= since:
            replaced[_bare(holder[1])] = purpose
    changes.held += holders.values()
    for index, value in mentions:
        note = notes[index]
        if any(_same(holder[1], value) for holder in holders.values()):
            continue
        if (found := _purpose_of(_bare(value), replaced)) is not None:
            changes.outdated[index, value] = holders[found]
        elif "" in holders and _is_old(note, value):
            changes.outdated[index, value] = changes.current[kind, ""] = holders[""]


def _purpose_of(bare: str, replaced: dict[str, str]) -> str | None:
    if bare in replaced:
        return replaced[bare]
    return next((replaced[old] for old in islice(reversed(replaced), _LOOK_BACK) if _overlap(old, bare)), None)


def _follow_settings(notes: Sequence[Note], mentions: list[Mention], changes: Changes, since: int) -> None:
    for number, (index, value) in enumerate(mentions):
        note = notes[index]
        if not note.clause.cues & Cue.CHANGE or note.position < since or note.record >= 0 or not _is_new(note, value):
            continue
        offered = note.role == "assistant" and not note.clause.cues & Cue.DONE
        if (
            offered
            or _denied(notes, index)
            or (value.kind == "identifier" and not _MISTAKE.search(_near(notes, index)))
        ):
            continue
        named = [v for v in note.clause.values if v.kind == value.kind and v != value and _is_old(note, v)]
        earlier = mentions[max(number - _LOOK_BACK, 0) : number]
        old = (index, named[0]) if named else _replaced_setting(notes, earlier, index, value)
        if old is None:
            continue
        changes.outdated[old] = (index, value)
        for mention in earlier:
            close = notes[old[0]].position - notes[mention[0]].position <= 3 or _share_a_noun(notes[mention[0]], note)
            if _bare(mention[1]) == _bare(old[1]) and close:
                changes.outdated[mention] = (index, value)


def _replaced_setting(notes: Sequence[Note], earlier: list[Mention], index: int, value: Value) -> Mention | None:
    note = notes[index]
    # "Make it three" names no subject, so it can only be about what was just said.
    subjectless = len(_nouns(note)) == 0
    for mention in reversed(earlier):
        other = notes[mention[0]]
        if other.position == note.position or _unit(mention[1]) != _unit(value):
            continue
        if _share_a_noun(other, note) or (subjectless and note.position - other.position <= 2):
            alone = sum(v.kind == value.kind for v in other.clause.values) == 1
            return mention if alone and _bare(mention[1]) != _bare(value) else None
    return None


def _unit(value: Value) -> str:
    return (
        value.text.lstrip("0123456789.,零一二两三四五六七八九十 ")
        if value.kind == "quantity" and not value.text.isascii()
        else ""
    )


def _nouns(note: Note) -> set[str]:
    said = " ".join(value.text for value in note.clause.values if value.kind != "name").lower()
    return {STEMS[word] for word in note.clause.words if word not in said and RARITY[word] > 0.08} - _CHANGE_STEMS


def _share_a_noun(first: Note, second: Note) -> bool:
    return not _nouns(first).isdisjoint(_nouns(second))


def _is_old(note: Note, value: Value) -> bool:
    before, _, after = note.clause.text.partition(value.text)
    return bool(_BEFORE_OLD.search(before[-80:]) or _AFTER_OLD.match(after))


def _is_new(note: Note, value: Value) -> bool:
    before, _, after = note.clause.text.partition(value.text)
    return bool(_BEFORE_NEW.search(before[-120:]) or _AFTER_NEW.match(after)) and not _is_old(note, value)


def _near(notes: Sequence[Note], index: int) -> str:
    """The clause with the one before it, or with its tool and field names."""
    note = notes[index]
    if note.role in ("tool", "call"):
        return f"{note.name} {note.clause.label}"
    before = notes[index - 1] if index else None
    lead = before.clause.text if before and before.position == note.position and not before.clause.values else ""
    return f"{lead} {note.clause.text}" if note.role == "user" or note.clause.parent is not None else note.clause.text


def _recent(notes: Sequence[Note], index: int, messages: int) -> list[Note]:
    """The note and those before it, in its own message and the last few."""
    return [note for note in notes[max(index - 12, 0) : index + 1] if notes[index].position - note.position <= messages]


def _was_asked(notes: Sequence[Note], index: int, kind: Kind) -> bool:
    return any(_CONTACTS[kind].search(note.clause.text) for note in _recent(notes, index, 1))


def _announces_change(notes: Sequence[Note], index: int, kind: Kind) -> bool:
    note = notes[index]
    if note.role in ("tool", "call"):
        return note.role == "tool" and bool(_UPDATING_TOOL.search(note.name))
    if note.role == "assistant":
        return bool(note.clause.cues & Cue.CHANGE) and not note.clause.cues & Cue.QUESTION
    return any(
        other.clause.cues & Cue.CHANGE
        and (other.position == note.position or _CONTACTS[kind].search(other.clause.text))
        and (other is note or not any(value.kind in _CONTACTS and value.kind != kind for value in other.clause.values))
        for other in _recent(notes, index, 2)
    )


_NO_CHANGE = re.compile(
    r"(?i)(?:n['’]t|\bnot|cannot|unable to|too late to|no need to)(?: be| able to| been"
    r"| possible to)* (?:chang|updat|mov|reschedul|switch|deliver|ship)"
    r"|(?:不|无法|没法|不能|不用|别)再?(?:修改|更改|改|换|变更|配送)|改不了"
)


def _denied(notes: Sequence[Note], index: int) -> bool:
    """The clause says not to change, or the assistant's reply says that it cannot."""
    note = notes[index]
    reply = [n for n in notes[index + 1 : index + 12] if n.position == note.position + 1 and n.role == "assistant"]
    if _NO_CHANGE.search(note.clause.text):
        return True
    refused = any(_NO_CHANGE.search(n.clause.text) for n in reply[:2])
    return note.role == "user" and refused and not any(n.clause.cues & Cue.DONE for n in reply)


def _other_order(notes: Sequence[Note], first: int, second: int) -> bool:
    """Each value was given beside an identifier, and not the same one."""
    ids = [
        {value.text for note in _recent(notes, index, 0) for value in note.clause.values if value.kind == "identifier"}
        for index in (first, second)
    ]
    return bool(ids[0] and ids[1]) and ids[0].isdisjoint(ids[1])


_WITHOUT_STREET_WORDS = TextCache(lambda text: _STREET_WORDS.sub("", normalize(text)))


def _bare(value: Value) -> str:
    return _WITHOUT_STREET_WORDS[value.text] if value.kind in ("address", "phone") else normalize(value.text)


def _overlap(first: str, second: str) -> bool:
    """One is the other with its start or its end left off, but not through the middle of a number."""
    short, long = (first, second) if len(first) <= len(second) else (second, first)
    at = long.find(short)
    return at >= 0 and not (at and long[at - 1].isdigit() and short[0].isdigit() and not long.isdigit())


def _same(first: Value, second: Value) -> bool:
    return _bare(first) == _bare(second) if first.kind == "email" else _overlap(_bare(first), _bare(second))
