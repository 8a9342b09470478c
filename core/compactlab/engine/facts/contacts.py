"""Following the user's address, phone and email through a conversation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from compactlab.engine.facts.change_talk import Mention, is_denied, is_old, leading_to, reports_change
from compactlab.engine.facts.cues import Cue
from compactlab.engine.facts.notes import Note
from compactlab.engine.facts.sameness import same
from compactlab.engine.facts.values import Kind, Value
from compactlab.engine.patterns import lazy_re

CONTACT_WORDS: dict[Kind, re.Pattern[str]] = {
    "address": lazy_re(r"(?i)(?<!mail )address|地址"),
    "phone": lazy_re(r"(?i)phone|(?<!order )number|电话|手机|号码"),
    "email": lazy_re(r"(?i)e-?mail|邮箱"),
}
# The user says that it is theirs, or asks for it to be used.
_CLAIMS = lazy_re(
    r"(?i)\bmy (?:\w+ ){0,2}(?:address|phone|number|e-?mail)\b|\b(?:i|we)(?:['’]ve| have)?(?: just)? (?:live|moved)\b"
    r"|\b(?:shipping|delivery|billing) address|\b(?:call|text|reach|e-?mail|contact) me\b"
    r"|收货地址|我们?(?:现在)?住|我的?(?:新的?)?(?:地址|电话|手机|邮箱)|我家|我们?搬|联系(?:我|电话|方式)"
)
_DIRECTS = lazy_re(r"(?i)\b(?:ship|deliver|send|mail|redirect)\b|should go to|(?<![被已错])[寄送发][到至往](?!了)|改寄")
# The assistant or a tool says where the user's things go.
_ON_FILE = lazy_re(
    r"(?i)\byour (?:\w+ ){0,2}(?:address|phone|number|e-?mail)|\b(?:ship|deliver)|on file"
    r"|(?:\b|_)(?:order|parcel|package|account|customer|user)|收货|收件|您的|预留|订单"
)
_NOT_THE_USERS = lazy_re(
    r"(?i)\b(?:his|her|their|she|he|our|courier|driver|store|warehouse|shop|mistake|sister|brother|mother"
    r"|mom|father|dad"
    r"|friend|wife|husband|son|daughter|neighbou?r|colleague|boss|landlord)\b"
    r"|[他她]|朋友|同事|邻居|我[妈爸姐哥弟妹]|老[婆公]|儿子|女儿|快递员|司机|门店|仓库|客服|[送寄]错"
)
_PURPOSE = lazy_re(r"(?i)billing|invoice|return|pick-?up|backup|emergency|\bfax|发票|账单|退货|取件|备用|紧急")
_ADDITION = lazy_re(r"(?i)\b(?:also|another|second|other|too|as well|gift)\b|另|也[寄送发]|第二|再[寄送]")
_AGAINST = lazy_re(r"(?i)(?:n['’]t|\bnot|never) (?:\w+ )?(?:ship|deliver|send|mail|call|text|use|e-?mail)|不要|别|不用")
_GOES_BACK = lazy_re(
    r"(?i)\b(?:go|switch|chang|put|mov|set)\w* (?:\w+ ){0,2}back\b|\brevert|\b(?:use|keep) the (?:first"
    r"|original|old|previous)"
    r"|[改换]回|还是[用寄送]?到?(?:原来|之前|最开始|第一)"
)
_TO_THE_FIRST = lazy_re(r"(?i)first|original|最开始|最初|第一")
_NAMES_A_TARGET = lazy_re(r"(?i)\b(?:to|is)\b \S|[改换][成为到]")
_UPDATING_TOOL = lazy_re(r"(?i)update|change|modify|set_")
_MOST_REMEMBERED = 40


@dataclass
class Slot:
    """One kind of contact detail for one purpose."""

    values: list[Mention] = field(default_factory=list)
    """Those that have been in force, the present one last."""
    changed_at: int = -1
    """The position of the last change."""
    certain: bool = True
    """False after a change to something that was not recognized."""


def follow_contacts(
    notes: Sequence[Note], kind: Kind, mentions: list[Mention], talk: list[int], slots: dict[str, Slot]
) -> None:
    """Brings the slots, one for each purpose, up to date. `talk` are the notes that speak of some change."""
    given = {notes[index].position for index, _ in mentions}
    unnamed = [(index, None) for index in talk if notes[index].position not in given] if mentions or slots else []
    events: list[tuple[int, Value | None]] = sorted([*mentions, *unnamed], key=lambda event: event[0])
    for index, value in events:
        if value is not None:
            _mention(notes, index, value, slots)
        elif "" in slots:
            _change_without_value(notes, index, kind, slots[""])


def _mention(notes: Sequence[Note], index: int, value: Value, slots: dict[str, Slot]) -> None:
    note, near = notes[index], _near(notes, index)
    if is_old(note, value):
        return
    if note.role == "user":
        owned, changes = _user_gives(notes, index, value, near)
    elif note.role == "assistant":
        changes = reports_change(note)
        owned = changes or (bool(_ON_FILE.search(near)) and not _NOT_THE_USERS.search(near))
    else:
        changes = note.role == "tool" and bool(_UPDATING_TOOL.search(note.name))
        owned = changes or (note.role == "tool" and bool(_ON_FILE.search(near)))
    if not owned:
        return
    marked = _PURPOSE.search(near)
    slot = slots.setdefault(marked[0].lower() if marked else "", Slot([(index, value)]))
    holder = slot.values[-1]
    if changes and same(holder[1], value):
        slot.certain = True
    elif changes and not is_denied(notes, index) and not _other_order(notes, holder[0], index):
        _move(slot, (index, value), note.position)


def _move(slot: Slot, mention: Mention, position: int) -> None:
    slot.values = [slot.values[0], *slot.values[1:][-_MOST_REMEMBERED:], mention]
    slot.changed_at, slot.certain = position, True


def _user_gives(notes: Sequence[Note], index: int, value: Value, near: str) -> tuple[bool, bool]:
    """Whether the value is the user's own, and whether it is meant to replace the last."""
    note, words = notes[index], CONTACT_WORDS[value.kind]
    before = note.clause.text.partition(value.text)[0]
    directs = _DIRECTS.search(before)
    if note.clause.cues & Cue.CONDITION or _AGAINST.search(before) or (_NOT_THE_USERS.search(near) and not directs):
        return False, False
    announced = any(
        other.clause.cues & Cue.CHANGE
        and (other is note or words.search(other.clause.text) or (directs and other.position == note.position))
        for other in leading_to(notes, index, 2)
    )
    asked = any(
        other.role == "assistant"
        and words.search(other.clause.text)
        and other.clause.cues & (Cue.QUESTION | Cue.REQUEST)
        for other in leading_to(notes, index, 1)
    )
    claimed = bool(directs or _CLAIMS.search(near))
    restated = claimed and not note.clause.cues & Cue.QUESTION and not _ADDITION.search(near)
    return claimed or asked or announced, announced or restated


def _change_without_value(notes: Sequence[Note], index: int, kind: Kind, slot: Slot) -> None:
    """As in "go back to the first address", or a change to a value in no known form."""
    note = notes[index]
    text = note.clause.text
    if not CONTACT_WORDS[kind].search(text) or _PURPOSE.search(text) or note.role != "user" or is_denied(notes, index):
        return
    if _GOES_BACK.search(text) and len(slot.values) > 1:
        if not (note.clause.cues & Cue.CONDITION or _AGAINST.search(text)):
            _move(slot, slot.values[0 if _TO_THE_FIRST.search(text) else -2], note.position)
    elif _NAMES_A_TARGET.search(CONTACT_WORDS[kind].split(text)[-1]):
        slot.certain = False


def _near(notes: Sequence[Note], index: int) -> str:
    """The clause with the one before it, or with its tool and field names."""
    note = notes[index]
    if note.record >= 0:
        return f"{note.name} {note.clause.label}"
    before = notes[index - 1] if index else None
    leans = note.role == "user" or note.clause.parent is not None
    if leans and before and before.position == note.position and not before.clause.values:
        return f"{before.clause.text} {note.clause.text}"
    return note.clause.text


def _other_order(notes: Sequence[Note], first: int, second: int) -> bool:
    """Each value was given beside an identifier, and not the same one."""
    ids = [
        {v.text for note in leading_to(notes, index, 0) for v in note.clause.values if v.kind == "identifier"}
        for index in (first, second)
    ]
    return bool(ids[0] and ids[1]) and ids[0].isdisjoint(ids[1])
