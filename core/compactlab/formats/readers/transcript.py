"""A plain transcript: "User: ...", "客服：...", "[2026-03-01 09:05] Agent: ..." or "## Assistant"."""

import re
from collections import Counter
from collections.abc import Iterator

from compactlab.formats.columns import LEFT_OUT, Columns, speaker_key
from compactlab.formats.files.decoded_text import Text
from compactlab.formats.format_types import Row, TextFormat
from compactlab.formats.json_values import clean, keyword
from compactlab.formats.messages.roles import ROLES, check_speakers, role_of, speakers_question
from compactlab.formats.readers.transcript_labels import DATE, Label, Strangers, label_of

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


def _speakers(text: Text) -> list[str]:
    """Whatever labels the first lines, speaker or not."""
    return [found.speaker for line in _COLOUR.sub("", text.head).split("\n", 2000)[:2000] if (found := label_of(line))]


def _confidence(text: Text, columns: Columns) -> float:
    speakers = _speakers(text)
    roles = {role_of(speaker, columns) for speaker in speakers}
    if {"user", "assistant"} <= roles:
        return 0.8
    if roles & {"user", "assistant"}:
        return 0.45
    return 0.35 if len(set(speakers)) > 1 and len(speakers) >= 1.5 * len(set(speakers)) else 0


def _rows(text: Text, columns: Columns) -> Iterator[Row]:
    counts = Counter(name for name in _speakers(text) if role_of(name, columns) != LEFT_OUT)
    if not any(role_of(name, columns) for name in counts if keyword(name) != "a"):
        check_speakers(counts, columns)
    ranked = sorted(counts, key=lambda name: (keyword(name) not in _WEAK, counts[name]))
    main = {role_of(name, columns): keyword(name) for name in ranked}
    strangers = Strangers(columns)
    spellings: set[str] = set()
    turn: tuple[int, Label] | None = None
    body: list[str] = []
    fenced = False
    for number, line in enumerate((_COLOUR.sub("", raw) for raw in text.lines()), 1):
        found = label_of(line)
        role = role_of(found.speaker, columns) if found else None
        chosen = found and speaker_key(found.speaker) in columns.sides
        quoted = fenced and turn is not None
        if found and role and _starts_turn(found, role, {} if chosen else main, spellings, quoted):
            yield _row(*turn, body) if turn else _preamble(body)
            strangers.end_turn(turn[1] if turn else None, found)
            spellings.add(found.speaker)
            turn, body, fenced = (number, found), [line[found.end :]], "```" in line and line.count("```") % 2 == 1
        else:
            if found and not (chosen or quoted or role in ("system", "tool")):
                strangers.see(found, line)
            fenced ^= line.lstrip().startswith("```")
            body.append(line)
    if turn:
        if fenced and "".join(body).rstrip().endswith("\n```"):  # The whole transcript was copied with its fence.
            body = ["".join(body).rstrip().removesuffix("```")]
        yield _row(*turn, body)
        strangers.end_turn(turn[1], None)
    if strangers.names:
        raise speakers_question(list(strangers.names), {role_of(name, columns) for name in spellings}, columns)


def _preamble(lines: list[str]) -> Row:
    """What stands above the first speaker. Its first line is the title, and the rest becomes a note."""
    filled = [text for line in lines if (text := clean(line).strip("#-=* \n")) and "```" not in line]
    title = filled[0][:200] if filled else ""
    rest = " ".join(filled[filled[:1] == [title] :])
    return Row(1, [{"note": f"above the first speaker, the file says: {rest}"}] if rest else [], title=title)


def _starts_turn(found: Label, role: str, main: dict[str | None, str], spellings: set[str], quoted: bool) -> bool:
    name = keyword(found.speaker)
    if role == "system":  # Later on, it is more likely "System: Windows 11", and users' text never becomes a rule.
        return all(ROLES.get(keyword(speaker)) == "system" for speaker in spellings)
    if role in ("tool", LEFT_OUT) or (name in _WEAK and main.get(role, name) != name):
        return False
    if quoted or (found.indented and found.speaker.islower() and spellings):
        return found.speaker in spellings
    return True


def _row(line: int, found: Label, body: list[str]) -> Row:
    content = "\n".join(part.rstrip() for part in body).strip()
    if rule := _RULE.search(content, max(len(content) - 200, 0)):
        content = content[: rule.start()].rstrip()
    when = found.when if re.match(DATE, found.when) else ""
    return Row(line, [{"role": found.speaker, "content": content, "timestamp": when}])


FORMAT = TextFormat("Plain transcript", _confidence, _rows)
