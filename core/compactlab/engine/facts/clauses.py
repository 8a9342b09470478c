"""Prose divided into clauses, each with its values."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from compactlab.caching import TextCache
from compactlab.engine.facts.chinese_names import find_chinese_names
from compactlab.engine.facts.cues import Cue, chinese_cues, english_cues
from compactlab.engine.facts.names import find_names
from compactlab.engine.facts.outline import Form, Part, add_line, code_pieces, outline
from compactlab.engine.facts.values import Span, Value, blanked, chinese_spans, english_spans
from compactlab.engine.patterns import lazy_re
from compactlab.engine.words import FUNCTION_WORDS, PROPER, chinese_pieces, words_in, words_of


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


_MAX_FIELD_NAME = 32
# Each step of the reading runs over this many clauses before the next starts. Its code and tables then stay in the
# processor's cache, which is much faster than taking each clause through every step.
_BATCH = 200
_NOT_ONLY_CHINESE = lazy_re(r"[A-Z《「“\"`]")


def _if_content(word: str) -> str:
    return "" if word in FUNCTION_WORDS or word[0].isdigit() else word


_IF_CONTENT = TextCache(_if_content)
_CONTENT_OF_PIECE = TextCache(lambda piece: tuple(filter(_if_content, words_in(piece))))


def read_prose(texts: Sequence[str]) -> list[tuple[Clause, ...]]:
    """`PROSE[text]` for each, but faster."""
    return PROSE.many(texts, _read_texts)


def verbatim(line: str) -> list[Clause]:
    """A line of code or of a tool's output as one clause, with not a character changed."""
    return list(map(_read_code, code_pieces(line)))


def _read_texts(texts: list[str]) -> list[tuple[Clause, ...]]:
    outlines = list(map(outline, texts))
    clauses = iter(_read(list(chain.from_iterable(outlines))))
    return [tuple(islice(clauses, len(own))) for own in outlines]


def _read(parts: list[Part]) -> list[Clause]:
    # Stock phrases come again and again, and are read once.
    by_reader: dict[_Reader, list[Part]] = defaultdict(list)
    for part in dict.fromkeys(parts):
        by_reader[_READERS[part[1]]].append(part)
    read: dict[Part, Clause] = {}
    for reader, own in by_reader.items():
        for start in range(0, len(own), _BATCH):
            batch = own[start : start + _BATCH]
            read.update(zip(batch, reader(*zip(*batch, strict=True)), strict=True))
    clauses = list(map(read.__getitem__, parts))
    if _read_chinese in by_reader:
        for at, clause in enumerate(clauses):
            # One with a value of its own goes on from the clause before only if that has a value too.
            if (
                clause.values
                and clause.cues & Cue.LEANING
                and parts[at][1] == "chinese_later"
                and not clauses[at - 1].values
            ):
                clauses[at] = clause._replace(cues=chinese_cues(clause.text))
    return clauses


def _read_code(text: str) -> Clause:
    parts: list[Part] = []
    add_line(text.replace("\0", ""), parts)
    read = _read(parts)
    values = tuple([value for clause in read for value in clause.values])
    return Clause(text, values, tuple([word for clause in read for word in clause.words]), verbatim=True)


def _read_english(texts: Sequence[str], forms: Sequence[Form], headings: Sequence[int | None]) -> Iterable[Clause]:
    words = list(map(words_of, texts))
    content = [tuple(filter(None, map(_IF_CONTENT.__getitem__, own))) for own in words]
    cues = list(map(english_cues, texts, words))
    spans, rests = zip(*map(english_spans, texts, words), strict=True)
    names = list(map(_english_names, rests, content, forms))
    return map(Clause, texts, map(_values, texts, spans, names), content, cues, headings)


def _english_names(rest: str, words: tuple[str, ...], form: Form) -> list[Span]:
    if form == "listed":
        # In a list's "Total Price: $20" the capitals mark a field, not a name.
        return find_names(rest, after=f"{rest} ".find(": ", 0, _MAX_FIELD_NAME) + 1)
    # Outside a typeset list, people often type a name in lower case.
    for word in filter(PROPER.__getitem__, words):
        if word in rest and len(word.capitalize()) == len(word):
            rest = rest.replace(f" {word}", f" {word.capitalize()}")
    return find_names(rest)


def _read_chinese(texts: Sequence[str], forms: Sequence[Form], headings: Sequence[int | None]) -> Iterable[Clause]:
    cues = list(map(chinese_cues, texts))
    spans, rests = zip(*map(chinese_spans, texts), strict=True)
    pieces = list(map(chinese_pieces, rests))
    content = [sum(map(_CONTENT_OF_PIECE.__getitem__, own), ()) for own in pieces]
    names = list(map(_chinese_names, rests, pieces))
    for at, form in enumerate(forms):
        # The later part of a Chinese sentence often leaves out the subject that the earlier gave.
        if form == "chinese_later" and not names[at]:
            cues[at] |= Cue.LEANING
    return map(Clause, texts, map(_values, texts, spans, names), content, cues, headings)


def _chinese_names(rest: str, pieces: list[str]) -> list[Span]:
    names = find_chinese_names(rest, pieces)
    if _NOT_ONLY_CHINESE.search(rest):
        names += find_names(blanked(rest, names), opens=False)
    return names


def _values(text: str, spans: list[Span], names: list[Span]) -> tuple[Value, ...]:
    if not (spans or names):
        return ()
    return tuple([Value(kind, text[start:stop]) for start, stop, kind in sorted(spans + names)])


_Reader = Callable[..., Iterable[Clause]]
_READERS: dict[Form, _Reader] = {
    "english": _read_english,
    "listed": _read_english,
    "chinese": _read_chinese,
    "chinese_later": _read_chinese,
    "code": lambda texts, *_: map(_read_code, texts),
}
# PROSE[text] is the text's clauses.
PROSE = TextCache(lambda text: _read_texts([text])[0])
