"""Prose divided into clauses, each with its values."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from compactlab.caching import TextCache
from compactlab.engine.facts.chinese_names import find_chinese_names
from compactlab.engine.facts.cues import Cue, chinese_cues, english_cues
from compactlab.engine.facts.names import find_names
from compactlab.engine.facts.outline import Part, add_line, code_pieces, outline
from compactlab.engine.facts.values import Span, Value, blanked, chinese_spans, english_spans
from compactlab.engine.patterns import lazy_re
from compactlab.engine.words import FUNCTION_WORDS, PROPER, as_words, chinese_pieces, words_of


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
# Each step of the reading runs over this many texts before the next starts. Its code and tables then stay in the
# processor's cache, which is much faster than taking each clause through every step.
_BATCH = 250
_NOT_ONLY_CHINESE = lazy_re(r"[A-Z《「“\"`]")
_IF_CONTENT = TextCache(lambda word: "" if word in FUNCTION_WORDS or word[0].isdigit() else word)
_CONTENT_OF_PIECE = TextCache(lambda piece: tuple(filter(_IF_CONTENT.__getitem__, as_words([piece]))))


def read_prose(texts: Sequence[str]) -> list[tuple[Clause, ...]]:
    """`PROSE[text]` for each, but faster."""
    read: list[tuple[Clause, ...]] = []
    for start in range(0, len(texts), _BATCH):
        read += PROSE.many(texts[start : start + _BATCH], _read_texts)
    return read


def verbatim(line: str) -> list[Clause]:
    """A line of code or of a tool's output as one clause, with not a character changed."""
    return list(map(_read_code, code_pieces(line)))


def _read_texts(texts: list[str]) -> list[tuple[Clause, ...]]:
    outlines = list(map(outline, texts))
    clauses = iter(_read(list(chain.from_iterable(outlines))))
    return [tuple(islice(clauses, len(own))) for own in outlines]


def _read(parts: list[Part]) -> list[Clause]:
    english = _read_english([part for part in parts if part[1] in ("english", "listed")])
    chinese = _read_chinese([part for part in parts if part[1] in ("chinese", "chinese_later")])
    readers = {"english": english, "listed": english, "chinese": chinese, "chinese_later": chinese}
    return [_read_code(text) if form == "code" else next(readers[form]) for text, form, _ in parts]


def _read_code(text: str) -> Clause:
    parts: list[Part] = []
    add_line(text.replace("\0", ""), parts)
    read = _read(parts)
    values = tuple([value for clause in read for value in clause.values])
    return Clause(text, values, tuple([word for clause in read for word in clause.words]), verbatim=True)


def _read_english(parts: list[Part]) -> Iterator[Clause]:
    texts, forms, headings = zip(*parts, strict=True)
    words = list(map(words_of, texts))
    content = [tuple(filter(None, map(_IF_CONTENT.__getitem__, own))) for own in words]
    cues = list(map(english_cues, texts, words))
    spans, rests = zip(*map(english_spans, texts, words), strict=True)
    names = list(map(_english_names, rests, content, forms))
    yield from list(map(Clause, texts, map(_values, texts, spans, names), content, cues, headings))


def _english_names(rest: str, words: tuple[str, ...], form: str) -> list[Span]:
    for word in filter(PROPER.__getitem__, words):
        if word in rest and len(word.capitalize()) == len(word):
            rest = rest.replace(f" {word}", f" {word.capitalize()}")
    names = find_names(rest)
    # In a list's "Total Price: $20" the capitals mark a field, not a name.
    if names and form == "listed" and (field := f"{rest} ".find(": ", 0, _MAX_FIELD_NAME)) > 0:
        return [span for span in names if span[0] > field]
    return names


def _read_chinese(parts: list[Part]) -> Iterator[Clause]:
    texts, forms, headings = zip(*parts, strict=True)
    cues = list(map(chinese_cues, texts))
    spans, rests = zip(*map(chinese_spans, texts), strict=True)
    pieces = list(map(chinese_pieces, rests))
    content = [tuple(chain.from_iterable(map(_CONTENT_OF_PIECE.__getitem__, own))) for own in pieces]
    names = list(map(_chinese_names, rests, pieces))
    values = list(map(_values, texts, spans, names))
    for at, form in enumerate(forms):
        # The later part of a Chinese sentence often leaves out the subject that the earlier gave.
        if form == "chinese_later" and not names[at] and (values[at - 1] or not values[at]):
            cues[at] |= Cue.LEANING
    yield from list(map(Clause, texts, values, content, cues, headings))


def _chinese_names(rest: str, pieces: list[str]) -> list[Span]:
    names = find_chinese_names(rest, pieces)
    if _NOT_ONLY_CHINESE.search(rest):
        names += find_names(blanked(rest, names), opens=False)
    return names


def _values(text: str, spans: list[Span], names: list[Span]) -> tuple[Value, ...]:
    if not (spans or names):
        return ()
    return tuple([Value(kind, text[start:stop]) for start, stop, kind in sorted(spans + names)])


# PROSE[text] is the text's clauses.
PROSE = TextCache(lambda text: _read_texts([text])[0])
