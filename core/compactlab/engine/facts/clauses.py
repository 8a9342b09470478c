"""Prose divided into clauses, each with its values."""

from collections.abc import Iterator
from typing import NamedTuple

from compactlab.caching import TextCache
from compactlab.engine.facts.chinese_names import find_chinese_names
from compactlab.engine.facts.cues import Cue, find_cues
from compactlab.engine.facts.names import find_names
from compactlab.engine.facts.values import Span, Value, blanked, find_spans
from compactlab.engine.instructions import without_instructions
from compactlab.engine.patterns import lazy_re
from compactlab.engine.wording import HAN
from compactlab.engine.words import FUNCTION_WORDS, PROPER, as_words, chinese_pieces, has_han, words_of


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
    verbatim: bool = False


_MAX_SENTENCE = 400
_MAX_FIELD_NAME = 32
_BOLD = lazy_re(r"(?<![A-Za-z0-9_/*)])\*\*([^\s*](?:[^*]{0,200}[^\s*])?)\*\*(?![A-Za-z0-9_/*])")
_NOT_ONLY_CHINESE = lazy_re(r"[A-Z《「“\"`]")
_IS_CONTENT = TextCache(lambda word: word not in FUNCTION_WORDS and not word[0].isdigit())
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
_BINDING = lazy_re(
    r"(?i:\b(?:if|unless|until|either|instead|between)\b)|如果|要是|假如|除非|否则|的话|而是|不是|只要|若"
)


def _read(text: str) -> tuple[Clause, ...]:
    clauses: list[Clause] = []
    headings: list[tuple[int, int]] = []
    in_code = False
    for line in without_instructions(text, "").splitlines():
        if line.lstrip().startswith("```"):
            in_code = not in_code
            continue
        if in_code:
            clauses += verbatim(line)
            continue
        mark = _LIST_MARK.match(line)
        assert mark
        line = " ".join(_without_bold(line[mark.end() :]).replace("\0", "").split())
        if not line:
            continue
        depth = _depth(*mark.groups())
        while headings and headings[-1][0] >= depth:
            headings.pop()
        first = len(clauses)
        for sentence in _sentences(line):
            _add_sentence(sentence, headings[-1][1] if headings else None, clauses, listed=bool(mark[2]))
        # List items lean on the line that introduces them.
        if len(clauses) > first and (mark[2] or line[-1] in ":："):
            headings.append((depth, first if mark[2] else len(clauses) - 1))
    return tuple(clauses)


def verbatim(line: str) -> list[Clause]:
    """A line of code or of a tool's output as one clause, with not a character changed."""
    parts: list[Clause] = []
    for sentence in _sentences(line.replace("\0", "")):
        _add_sentence(sentence, None, parts, listed=False)
    if len(line) > _MAX_SENTENCE or not parts:
        return [part._replace(cues=0, verbatim=True) for part in parts]
    values = tuple(value for part in parts for value in part.values)
    return [Clause(line.rstrip(), values, tuple(word for part in parts for word in part.words), verbatim=True)]


def _without_bold(line: str) -> str:
    return _BOLD.sub(r"\1", line) if "**" in line else line


def _depth(indent: str, mark: str | None) -> int:
    if mark is None:
        return 0
    return 1 if mark[0] == "#" else 2 + 2 * len(indent) + (mark[0] in "-*•")


def _sentences(line: str) -> Iterator[str]:
    start = 0
    for end in (*(match.end() for match in _SENTENCE_END.finditer(line)), len(line)):
        while end - start > _MAX_SENTENCE:
            stop = start + _MAX_SENTENCE
            stop = max(line.rfind(sign, start + _MAX_SENTENCE // 2, stop) for sign in " ，、,") + 1 or stop
            yield line[start:stop]
            start = stop
        if sentence := line[start:end].strip():
            yield sentence
        start = end


def _add_sentence(sentence: str, parent: int | None, clauses: list[Clause], listed: bool) -> None:
    first, chinese = len(clauses), has_han(sentence)
    for text in _split(sentence, chinese):
        words, spans = _read_chinese(text) if chinese else _read_other(text, listed)
        values = tuple([Value(kind, text[start:stop]) for start, stop, kind in sorted(spans)]) if spans else ()
        cues = find_cues(text, words, chinese)
        # The later part of a Chinese sentence often leaves out the subject that the earlier gave.
        goes_on = chinese and len(clauses) > first and (clauses[-1].values or not values)
        if goes_on and not (values and any(value.kind == "name" for value in values)):
            cues |= Cue.LEANING
        clauses.append(Clause(text, values, tuple(filter(_IS_CONTENT.__getitem__, words)), cues, parent))


def _read_other(text: str, listed: bool) -> tuple[list[str], list[Span]]:
    words = words_of(text)
    spans = find_spans(text, words, False)
    rest = blanked(text, spans)
    for word in filter(PROPER.__getitem__, words):
        if word in rest and len(word.capitalize()) == len(word):
            rest = rest.replace(f" {word}", f" {word.capitalize()}")
    names = find_names(rest)
    # In a list's "Total Price: $20" the capitals mark a field, not a name.
    if listed and (field := f"{rest} ".find(": ", 0, _MAX_FIELD_NAME)) > 0:
        names = [span for span in names if span[0] > field]
    return words, spans + names


def _read_chinese(text: str) -> tuple[list[str], list[Span]]:
    spans = find_spans(text, [], True)
    rest = blanked(text, spans)
    pieces = chinese_pieces(rest)
    names = find_chinese_names(rest, pieces)
    if _NOT_ONLY_CHINESE.search(rest):
        names += find_names(blanked(rest, names), opens=False)
    return as_words(pieces), spans + names


def _split(sentence: str, chinese: bool) -> list[str]:
    pieces = (_CHINESE_BREAK if chinese else _ENGLISH_BREAK).split(sentence)
    if len(pieces) == 1 or _BINDING.search(sentence):
        return [sentence]
    pieces = [stripped for piece in pieces if (stripped := piece.strip(" ,;"))]
    if not chinese:
        return pieces
    clauses: list[str] = []
    for piece in pieces:
        # A short denial, as in "那个地址，不要了", is about the words before it.
        denies = len(piece) <= 6 and find_cues(piece, [], True) & Cue.NEGATION
        if clauses and (denies or _AWAITS_ITS_NOUN.search(clauses[-1])):
            clauses[-1] += "，" + piece
        else:
            clauses.append(piece)
    return clauses


# PROSE[text] is the text's clauses.
PROSE = TextCache(_read)
