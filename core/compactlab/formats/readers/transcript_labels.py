"""The labels at the start of a transcript's lines, and which of the unknown ones may be speakers."""

import re
from typing import NamedTuple

from compactlab.formats.columns import Columns
from compactlab.formats.json_values import keyword
from compactlab.formats.messages.roles import role_of

DATE = r"\d{1,4}[-/.年]\d\d?[-/.月]\d{1,4}日?"
_CLOCK = r"(?:[上下]午 ?)?\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm]\b|Z|[+-]\d\d:\d\d)?"
_WHEN = rf"(?:{DATE}(?:[ ,T]+{_CLOCK})?|{_CLOCK})"
_SPEAKER = rf"(?P<speaker>[^\W\d_][\w .#·-]{{0,29}}?(?: ?[(（](?!{_WHEN})[^()（）]{{1,20}}[)）])?)"
_BEFORE = rf"(?P<indent>\s*)(?:\d+[.、] ?|- )?(?:[\[(（【]?(?P<before>{_WHEN})[\])）】]?[ \t-]*)?"
_AFTER = rf"(?:[ \t]*[\[(（]?(?P<after>{_WHEN})[\])）]?)?"
_LABELS = [
    re.compile(rf"{_BEFORE}(?:#+ )?[*_]{{0,2}}{_SPEAKER}(?: said| 说|说)?[*_]{{0,2}}{_AFTER} ?[:：](?!//)(?:\*\*|__)?"),
    re.compile(rf"{_BEFORE}[\[【]{_SPEAKER}[\]】](?!\(){_AFTER} ?[:：]?"),
    re.compile(rf"{_BEFORE}(?:#+ |\*\*){_SPEAKER}(?:\*\*)?{_AFTER}\s*$"),
]
# Chat tools put the speaker and time on a line of their own, where the time's colon is no label's colon.
_LABELS.insert(0, re.compile(rf"{_BEFORE}{_SPEAKER}[ \t]+(?P<after>{_WHEN})\s*$"))
_HEADING_STYLE = len(_LABELS) - 1
_ODD_SPACE = re.compile("[\u00a0\u2000-\u200f\u202f\u3000\ufeff]")
# These often start a line inside a message, and are nobody's name.
_FIELD = re.compile(
    r"(notes?|ps|tips?|examples?|warning|important|summary|error|output|result|step|sources?|reason|solution|q|a|model"
    r"|name|address|phone|email|order|date|time|status|subject|price|total"
    r"|注|注意|备注|提示|例如|示例|总结|原因|步骤|\w*(姓名|地址|电话|邮箱|单号|编号|型号|时间|日期|状态|金额|价格))\d*"
)

# Chinese has no capitals to tell a name from the start of a sentence, but a name has none of these.
_SENTENCE = re.compile("[我你您的是了请]|如下")


class Label(NamedTuple):
    speaker: str
    when: str
    indented: bool
    end: int
    style: int
    """Which pattern it matched."""
    ends_line: bool

    @property
    def look(self) -> tuple[int, bool, bool, bool]:
        return self.style, self.indented, bool(self.when), self.ends_line


def label_of(line: str) -> Label | None:
    start = _ODD_SPACE.sub(" ", line[:160])
    for style, pattern in enumerate(_LABELS):
        if match := pattern.match(start):
            when = match["before"] or match["after"] or ""
            return Label(
                match["speaker"].strip(),
                when,
                bool(match["indent"]),
                match.end(),
                style,
                not line[match.end() :].strip(),
            )
    return None


class Strangers:
    """Gathers the labels that are no known speaker, but look and behave like one."""

    def __init__(self, columns: Columns) -> None:
        self.names: dict[str, None] = {}
        self._columns = columns
        self._in_turn: list[Label] = []

    def see(self, found: Label, line: str) -> None:
        words = found.speaker.split()
        is_name = len(words) <= 3 and not any(word[0].islower() for word in words[1:])
        is_name = is_name and not _SENTENCE.search(found.speaker)
        if is_name and not line.lstrip().startswith("- ") and not _FIELD.fullmatch(keyword(found.speaker)):
            self._in_turn.append(found)

    def end_turn(self, opening: Label | None, following: Label | None) -> None:
        """`opening` started the turn that the labels stood in, and `following` starts the next."""
        seen, self._in_turn = self._in_turn, []
        if not seen or not (model := opening or following):
            return
        side, next_side = (found and role_of(found.speaker, self._columns) for found in (opening, following))
        # A reply often has labels of its own, but then it has several, or they are its headings.
        alone = len({found.speaker for found in seen}) == 1 and model.style != _HEADING_STYLE
        if side != "assistant" or side == next_side or alone or model.when:
            self.names |= dict.fromkeys(found.speaker for found in seen if found.look == model.look)
