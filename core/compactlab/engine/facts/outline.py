"""Where a text divides into clauses, and which of them lean on a heading."""

import re
from operator import itemgetter
from typing import Literal

from compactlab.engine.facts.cues import Cue, chinese_cues
from compactlab.engine.instructions import without_instructions
from compactlab.engine.patterns import lazy_re
from compactlab.engine.wording import HAN
from compactlab.engine.words import has_han

Form = Literal["english", "listed", "chinese", "chinese_later", "code"]
"""`english` is any script but Chinese, and `listed` the same in a list. `chinese_later` does not open its sentence."""
Part = tuple[str, Form, int | None]
"""A clause's text, its form, and the part that is its heading."""

MAX_SENTENCE = 400
_BOLD = lazy_re(r"\*\*(?<![A-Za-z0-9_/*)]..)([^\s*](?:[^*]{0,200}[^\s*])?)\*\*(?![A-Za-z0-9_/*])")
# Each branch starts on a sign, which lets the search skip everything else.
_SENTENCE_END = lazy_re(
    r"[.!?;。！？；](?:(?<=[。！？；])|(?<=[!?])\s"
    rf"|(?<=[{HAN}][!?;])"
    r"|(?<=\.)(?<!\b[A-Z]\.)(?<!\b[ap]\.m\.)(?<!\b(?:Mr|Ms|Dr|St|No|vs|Mt)\.)(?<!\b(?:Mrs|Apt|Ave|Ste|e\.g|i\.e)\.)\s"
    r"|(?<=\b[ap]\.m\.)\s(?=[A-Z])|(?<=\bNo\.)\s(?=\D))"
)
_LIST_MARK = lazy_re(r"(\s*)(#{1,6}\s|[-*•]\s|\d{1,2}[.)、](?:\s|(?=[^\d\x00-\x7f])))?")
_ENGLISH_BREAK = lazy_re(
    r" (?:(?<=; )|(?:and|but|so) (?=(?:it|its|I|they|you|we|there|the \w+ (?:is|was|will))\b)"
    r"|(?<=, )(?=is that|right\?|do you|would you|can you|please))"
)
_CHINESE_BREAK = lazy_re(r"，(?![^()（）]{0,20}[)）])")
# In "找一家300元的，带早餐的酒店" the thing described comes last.
_AWAITS_ITS_NOUN = lazy_re(rf"[找荐]一?[个家](?:(?!的[{HAN}]{{2}})[^，]|，(?!.*，)){{0,30}}?(?:\d.{{0,3}}|的)$")
# A condition or a contrast changes the meaning of the rest of its sentence.
_BINDING = lazy_re(r"(?i)\b(?:if|unless|until|either|instead|between)\b")
_BINDING_CHINESE = lazy_re(r"如果|要是|假如|除非|否则|的话|而是|不是|只要|若")


def outline(text: str) -> tuple[Part, ...]:
    parts: list[Part] = []
    headings: list[tuple[int, int]] = []
    in_code = False
    for line in filter(None, without_instructions(text, "").splitlines()):
        if "```" in line and line.lstrip().startswith("```"):
            in_code = not in_code
            continue
        if in_code:
            parts += [(piece, "code", None) for piece in code_pieces(line)]
            continue
        depth = 0
        if not line[0].isalpha() and (mark := _LIST_MARK.match(line)):
            depth, line = _depth(*mark.groups()), line[mark.end() :]
        if not (line := _tidy(line)):
            continue
        while headings and headings[-1][0] >= depth:
            headings.pop()
        first = len(parts)
        add_line(line, parts, headings[-1][1] if headings else None, "listed" if depth else "english")
        # List items lean on the line that introduces them.
        if (depth or line[-1] in ":：") and len(parts) > first:
            headings.append((depth, first if depth else len(parts) - 1))
    return tuple(parts)


def code_pieces(line: str) -> list[str]:
    """A line of code or of a tool's output stays whole unless it is very long."""
    parts: list[Part] = []
    add_line(line.replace("\0", ""), parts)
    return [part[0] for part in parts] if len(line) > MAX_SENTENCE or not parts else [line.rstrip()]


def add_line(line: str, parts: list[Part], heading: int | None = None, form: Form = "english") -> None:
    for sentence in _sentences(line):
        if has_han(sentence):
            opening: Form = "chinese"
            for text in _split_chinese(sentence):
                parts.append((text, opening, heading))
                opening = "chinese_later"
        elif len(pieces := _ENGLISH_BREAK.split(sentence)) == 1 or _BINDING.search(sentence):
            parts.append((sentence, form, heading))
        else:
            parts += [(text, form, heading) for text in _stripped(pieces)]


def _tidy(line: str) -> str:
    if "**" in line:
        line = _BOLD.sub(itemgetter(1), line)
    if line.isprintable() and "  " not in line:
        return line.strip()
    return " ".join(line.replace("\0", "").split())


def _depth(indent: str, mark: str | None) -> int:
    if mark is None:
        return 0
    return 1 if mark[0] == "#" else 2 + 2 * len(indent) + (mark[0] in "-*•")


def _sentences(line: str) -> list[str]:
    if len(line) <= MAX_SENTENCE and not _SENTENCE_END.search(line):
        return [line] if (line := line.strip()) else []
    sentences, start = [], 0
    for end in [*map(re.Match.end, _SENTENCE_END.finditer(line)), len(line)]:
        while end - start > MAX_SENTENCE:
            stop = start + MAX_SENTENCE
            stop = max(line.rfind(sign, start + MAX_SENTENCE // 2, stop) for sign in " ，、,") + 1 or stop
            sentences.append(line[start:stop])
            start = stop
        if sentence := line[start:end].strip():
            sentences.append(sentence)
        start = end
    return sentences


def _split_chinese(sentence: str) -> list[str]:
    if "，" not in sentence or _BINDING_CHINESE.search(sentence):
        return [sentence]
    pieces = _CHINESE_BREAK.split(sentence) if ")" in sentence or "）" in sentence else sentence.split("，")
    if len(pieces) == 1:
        return pieces
    clauses: list[str] = []
    for piece in _stripped(pieces):
        # A short denial, as in "那个地址，不要了", is about the words before it.
        if clauses and (
            (len(piece) <= 6 and chinese_cues(piece) & Cue.NEGATION) or _AWAITS_ITS_NOUN.search(clauses[-1])
        ):
            clauses[-1] += "，" + piece
        else:
            clauses.append(piece)
    return clauses


def _stripped(pieces: list[str]) -> list[str]:
    return [stripped for piece in pieces if (stripped := piece.strip(" ,;"))]
