"""A passage is the least that is ever quoted: a sentence, a line or a field, exactly as it stands."""

import re
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from compactlab.engine.languages import cues_of
from compactlab.engine.languages.cues import Cue
from compactlab.engine.languages.exact_values import values_in
from compactlab.engine.languages.language import ValueKind
from compactlab.engine.languages.words import IDENTIFIER, NAME, VALUE, Terms

_QUESTION_MARKS = ("?", "？", "؟")
_MAY_HOLD_A_VALUE = re.compile(r"[\d@]")
_AFTER_A_HIT = 8
_CLOSERS = "\"'”’)）*_ "
_STOPS = (".", "。", "!", "！", ":", "：", "，", ",")


class Piece(NamedTuple):
    """A passage before it is weighed."""

    text: str
    joint: str = "\n"
    """The white space between it and the piece before."""
    parent: int = -1
    """The earlier piece without which it cannot be read, such as a list's heading or a record's first field."""
    odd: bool = False
    """It stands out among many that are alike."""
    verbatim: bool = False
    """It is code or data, not prose."""
    alike: int = 1
    """How many fields of its text have the same name."""
    continues: bool = False
    """It is a later clause of the sentence that the piece before belongs to."""


class Passage:
    __slots__ = (
        "_cues",
        "_kinds",
        "alike",
        "continues",
        "joint",
        "odd",
        "order",
        "parent",
        "share_of_a_name",
        "size",
        "terms",
        "text",
        "verbatim",
        "worth",
    )

    def __init__(self, piece: Piece, order: int, terms: Terms, parent: int) -> None:
        self.text, self.joint, _, self.odd, self.verbatim, self.alike, self.continues = piece
        self.order = order
        """Its place among all the pieces of its message, which shows where there is a gap."""
        self.parent = parent
        """Its parent's place among the passages that were kept."""
        self.terms = terms
        self.size = len(self.text) if self.text.isascii() else len(self.text.encode())
        """In bytes, which say about as much in any script."""
        self.worth = sum(terms.values())
        self.share_of_a_name = 1 / (1 + self.text.count("、") + self.text.count(", "))
        """One name in a list is less likely to be needed than one that stands alone."""
        self._cues: frozenset[Cue] | None = None
        self._kinds: tuple[ValueKind, ...] | None = None

    @property
    def cues(self) -> frozenset[Cue]:
        if self._cues is None:
            self._cues = cues_of(self.text)
        return self._cues

    @property
    def kinds(self) -> tuple[ValueKind, ...]:
        """The kinds of exact value that it holds, unless it spells them all out in words."""
        if self._kinds is None:
            found = values_in(self.text, names=False) if _MAY_HOLD_A_VALUE.search(self.text) else ()
            self._kinds = tuple({value.kind: None for value in found})
        return self._kinds

    @property
    def asks(self) -> bool:
        text = self.text.rstrip(_CLOSERS)
        return text.endswith(_QUESTION_MARKS) or (not text.endswith(_STOPS) and "question" in self.cues)

    @property
    def has_name(self) -> bool:
        return NAME in self.terms.values()

    @property
    def has_value(self) -> bool:
        return self.worth >= VALUE and max(self.terms.values()) >= VALUE

    @property
    def has_identifier(self) -> bool:
        return IDENTIFIER in self.terms.values()


def weighed(
    pieces: list[Piece],
    terms_of: Callable[[str], Terms],
    most: int,
    wanted: Collection[str],
    always: Iterable[int] = (),
) -> tuple[tuple[Passage, ...], dict[int, int]]:
    """The passages of about `most` pieces at most, and the place of each piece that was kept."""
    terms = [terms_of(piece.text) for piece in pieces]
    kept: Iterable[int] = range(len(pieces))
    if len(pieces) > most:
        chosen = [*always, *_around_hits(terms, wanted, most), *_most_telling(pieces, terms, most)]
        kept = sorted(_with_parents(pieces, chosen))
    places = {order: place for place, order in enumerate(kept)}
    return tuple([Passage(pieces[at], at, terms[at], places.get(pieces[at].parent, -1)) for at in places]), places


def _around_hits(terms: list[Terms], wanted: Collection[str], most: int) -> list[int]:
    hits = [len(own.keys() & wanted) for own in terms] if wanted else []
    best = sorted(filter(hits.__getitem__, range(len(hits))), key=lambda at: -hits[at])[: most // _AFTER_A_HIT]
    return [near for at in best for near in range(at, min(at + _AFTER_A_HIT, len(terms)))]


def _most_telling(pieces: list[Piece], terms: list[Terms], most: int) -> list[int]:
    """The two ends, and the pieces that first bring the weightiest words."""
    seen: set[str] = set()
    gains = []
    for piece, own in zip(pieces, terms, strict=True):
        new = own.keys() - seen
        gains.append((piece.odd, sum(map(own.__getitem__, new)) / (len(piece.text) + 40)))
        seen |= new
    return [0, len(pieces) - 1, *sorted(range(len(pieces)), key=gains.__getitem__, reverse=True)[:most]]


def _with_parents(pieces: list[Piece], chosen: list[int]) -> set[int]:
    found: set[int] = set()
    for at in chosen:
        while at >= 0 and at not in found:
            found.add(at)
            at = pieces[at].parent
    return found
