"""A plain transcript: "User: ...", "客服：...", "[2026-03-01 09:05] Agent: ..." or "## Assistant"."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from compactlab.formats.columns import Columns
from compactlab.formats.files.decoded_text import Text
from compactlab.formats.format_types import Row, TextFormat
from compactlab.formats.json_values import clean, keyword
from compactlab.formats.messages.roles import ROLES, check_speakers, role_of

_DATE = r"\d{1,4}[-/.年]\d\d?[-/.月]\d{1,4}日?"
_CLOCK = r"(?:[上下]午 ?)?\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm]\b|Z|[+-]\d\d:\d\d)?"
_WHEN = rf"(?:{_DATE}(?:[ ,T]+{_CLOCK})?|{_CLOCK})"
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
_ODD_SPACE = re.compile("[\u00a0\u2000-\u200f\u202f\u3000\ufeff]")
_COLOUR = re.compile("\x1b\\[[\\d;]*m")
_RULE = re.compile(r"\n\s*(-{3,}|={3,}|\*{3,})$")
# "Model: XPS 13" and "A: 42" are as often content. These count only where a side has no clearer label.
_WEAK = {"model", "a", "q", "answer", "question", "me", "you", "support", "contact", "client", "student", "teacher"}
_WEAK |= {
    "doctor",
    "patient",
    "staff",
    "seller",
    "buyer",
    "guest",
    "模型",
    "回答",
    "答",
    "问",
    "商家",
    "卖家",
    "买家",
    "会员",
}


class _Label(NamedTuple):
    speaker: str
    when: str
    indented: bool
    end: int


def _label(line: str) -> _Label | None:
    start = _ODD_SPACE.sub(" ", line[:160])
    for pattern in _LABELS:
        if match := pattern.match(start):
            when = match["before"] or match["after"] or ""
            return _Label(match["speaker"].strip(), when, bool(match["indent"]), match.end())
    return None


def _speakers(text: Text) -> list[str]:
    """Whatever labels the first lines, speaker or not."""
    return [found.speaker for line in _COLOUR.sub("", text.head).split("\n", 2000)[:2000] if (found := _label(line))]


def _confidence(text: Text, columns: Columns) -> float:
    speakers = _speakers(text)
    roles = {role_of(speaker, columns) for speaker in speakers}
    if {"user", "assistant"} <= roles:
        return 0.8
    if roles & {"user", "assistant"}:
        return 0.45
    return 0.35 if len(set(speakers)) > 1 and len(speakers) >= 1.5 * len(set(speakers)) else 0


def _rows(text: Text, columns: Columns) -> Iterator[Row]:
    counts = Counter(_speakers(text))
    opener = next(iter(counts))
    strangers_only = not any(role_of(name) for name in counts if keyword(name) != "a")
    likely = [name for name, count in counts.items() if role_of(name, columns) or count > 1 or name == opener]
    check_speakers(list(counts) if strangers_only else likely, columns)
    ranked = sorted(counts, key=lambda name: (keyword(name) not in _WEAK, counts[name]))
    main = {role_of(name, columns): keyword(name) for name in ranked}
    spellings: set[str] = set()
    turn: tuple[int, _Label] | None = None
    body: list[str] = []
    fenced = False
    for number, line in enumerate((_COLOUR.sub("", raw) for raw in text.lines()), 1):
        found = _label(line)
        role = role_of(found.speaker, columns) if found else None
        if found and role and _starts_turn(found, role, main, spellings, quoted=fenced and turn is not None):
            yield _row(*turn, body) if turn else _preamble(body)
            spellings.add(found.speaker)
            turn, body, fenced = (number, found), [line[found.end :]], "```" in line and line.count("```") % 2 == 1
        else:
            fenced ^= line.lstrip().startswith("```")
            body.append(line)
    if turn:
        if fenced and "".join(body).rstrip().endswith("\n```"):  # The whole transcript was copied with its fence.
            body = ["".join(body).rstrip().removesuffix("```")]
        yield _row(*turn, body)


def _preamble(lines: list[str]) -> Row:
    """What stands above the first speaker. Its first line is the title."""
    filled = [text for line in lines if (text := clean(line).strip("#-=* \n")) and "```" not in line]
    note = {"note": "the lines between the title and the first speaker were left out."}
    return Row(1, [note] if len(filled) > 1 else [], title=filled[0][:200] if filled else "")


def _starts_turn(found: _Label, role: str, main: dict[str | None, str], spellings: set[str], quoted: bool) -> bool:
    name = keyword(found.speaker)
    if role == "system":  # Later on, it is more likely "System: Windows 11", and users' text never becomes a rule.
        return all(ROLES.get(keyword(speaker)) == "system" for speaker in spellings)
    if role == "tool" or (name in _WEAK and main.get(role) != name):
        return False
    if quoted or (found.indented and found.speaker.islower() and spellings):
        return found.speaker in spellings
    return True


def _row(line: int, found: _Label, body: list[str]) -> Row:
    content = "\n".join(part.rstrip() for part in body).strip()
    if rule := _RULE.search(content, max(len(content) - 200, 0)):
        content = content[: rule.start()].rstrip()
    when = found.when if re.match(_DATE, found.when) else ""
    return Row(line, [{"role": found.speaker, "content": content, "timestamp": when}])


FORMAT = TextFormat("Plain transcript", _confidence, _rows)
