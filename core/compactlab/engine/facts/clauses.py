"""Prose divided into clauses, each with its values."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from compactlab.caching import TextCache
from compactlab.engine.facts.cues import Cue, find_cues
from compactlab.engine.facts.names import find_names
from compactlab.engine.facts.values import Value, blanked, find_spans
from compactlab.engine.instructions import without_instructions
from compactlab.engine.wording import HAN
from compactlab.engine.words import FUNCTION_WORDS, has_han, words_of


class Clause(NamedTuple):
    text: str
    values: tuple[Value, ...] = ()
    words: tuple[str, ...] = ()
    """Its content words, in lower case."""
    cues: int = 0
    parent: int | None = None
    """The earlier clause of the same message without which this one has no subject."""
    label: str = ""
    """A field name, shown before the text unless the clause before it has the same one."""


_MAX_SENTENCE = 400
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[ap]\.m\.)(?<!\b(?:Mr|Ms|Dr|St|No|vs|Mt)\.)(?<!\b(?:Mrs|Apt|Ave|Ste|e\.g|i\.e)\.)\s+"
    rf"|(?<=[。！？；])|(?<=[{HAN}][!?;])|(?<=\b[ap]\.m\.)\s(?=[A-Z])|(?<=\bNo\.)\s(?=\D)"
)
_LIST_MARK = re.compile(r"(\s*)(#{1,6}\s|[-*•]\s|\d{1,2}[.)、](?:\s|(?=[^\d\x00-\x7f])))?")
_EMPHASIS = re.compile(r"\*\*|\0")
_ENGLISH_BREAK = re.compile(
    r";\s|,?\s(?:and|but|so)\s(?=(?:it|its|I|they|you|we|there|the\s\w+\s(?:is|was|will))\b)|,\s(?=(?:is that|right\?|do you|would you|can you|please))"
)
_CHINESE_BREAK = re.compile(r"，(?![^()（）]{0,20}[)）])")
# A condition or a contrast changes the meaning of the rest of its sentence.
_BINDING = re.compile(
    r"(?i:\b(?:if|unless|until|either|instead|between)\b)|如果|要是|假如|除非|否则|的话|而是|不是|只要|若"
)


def _read(text: str) -> tuple[Clause, ...]:
    clauses: list[Clause] = []
    headings: list[tuple[int, int]] = []
    for line in without_instructions(text, "").splitlines():
        mark = _LIST_MARK.match(line)
        assert mark
        line = " ".join(_EMPHASIS.sub("", line[mark.end() :]).split())
        if not line:
            continue
        depth = _depth(*mark.groups())
        while headings and headings[-1][0] >= depth:
            headings.pop()
        first = len(clauses)
        for sentence in _sentences(line):
            _add_sentence(sentence, headings[-1][1] if headings else None, clauses, label=bool(mark[2]))
        # List items lean on the line that introduces them.
        if len(clauses) > first and (mark[2] or line[-1] in ":："):
            headings.append((depth, first if mark[2] else len(clauses) - 1))
    return tuple(clauses)


def _depth(indent: str, mark: str | None) -> int:
    if mark is None:
        return 0
    return 1 if mark[0] == "#" else 2 + 2 * len(indent) + (mark[0] in "-*•")


def _sentences(line: str) -> Iterator[str]:
    for sentence in _SENTENCE_END.split(line):
        start = 0
        while len(sentence) - start > _MAX_SENTENCE:
            stop = start + _MAX_SENTENCE
            stop = max(sentence.rfind(sign, start + _MAX_SENTENCE // 2, stop) for sign in " ，、,") + 1 or stop
            yield sentence[start:stop]
            start = stop
        if sentence[start:].strip():
            yield sentence[start:].strip()


def _add_sentence(sentence: str, parent: int | None, clauses: list[Clause], label: bool) -> None:
    first = len(clauses)
    for text in _split(sentence):
        words = words_of(text)
        spans = find_spans(text, words)
        rest = blanked(text, spans)
        # In "Total Price: $20" the capitals mark a field, not a name.
        field = rest.find(": ") + 1 or (len(rest) if rest.endswith(":") else 0) if label else 0
        spans = sorted(spans + [span for span in find_names(rest) if span[0] >= field or field > 30])
        values = tuple([Value(kind, text[start:stop]) for start, stop, kind in spans])
        content = tuple([word for word in words if word not in FUNCTION_WORDS and not word[0].isdigit()])
        cues = find_cues(text, words)
        # The later part of a sentence often leaves out the subject that the earlier gave.
        goes_on = len(clauses) > first and not any(kind == "name" for _, _, kind in spans)
        if goes_on and has_han(text) and (clauses[-1].values or not values):
            cues |= Cue.LEANING
        clauses.append(Clause(text, values, content, cues, parent))


def _split(sentence: str) -> list[str]:
    chinese = has_han(sentence)
    pieces = [piece for piece in (_CHINESE_BREAK if chinese else _ENGLISH_BREAK).split(sentence) if piece.strip()]
    if len(pieces) == 1 or _BINDING.search(sentence):
        return [sentence]
    if not chinese:
        return pieces
    clauses: list[str] = []
    for piece in pieces:
        # A short denial, as in "那个地址，不要了", is about the words before it.
        if clauses and len(piece) <= 6 and find_cues(piece, []) & Cue.NEGATION:
            clauses[-1] += "，" + piece
        else:
            clauses.append(piece)
    return clauses


# PROSE[text] is the text's clauses.
PROSE = TextCache(_read)
