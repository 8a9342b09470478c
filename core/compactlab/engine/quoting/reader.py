"""Reading a text into passages, once for each Compactor."""

import re
import sys
import weakref
from collections.abc import Callable, Collection, Hashable
from functools import cached_property, partial
from typing import Literal

from compactlab.caching import Recent
from compactlab.engine.languages import hints_of, language_of
from compactlab.engine.languages.cues import Cue
from compactlab.engine.languages.words import EVERYDAY, IDENTIFIER, NAME, NUMBER, VALUE, Lexicon, Terms
from compactlab.engine.quoting.data import data_pieces, without_line_number
from compactlab.engine.quoting.outcomes import targets, verdict
from compactlab.engine.quoting.passages import Passage, weighed
from compactlab.engine.quoting.prose import prose_pieces
from compactlab.engine.quoting.secrets import find_secrets, secret_asked_for

Form = Literal["prose", "arguments", "result"]

_CACHE_BYTES = 72_000_000
_MOST_PASSAGES = {"prose": 600, "arguments": 120, "result": 200}
_TOO_SHORT_TO_TELL = 40
_QUESTION = 600
_A_FIELD = re.compile(r'[\[{\s]*(?:"(?P<name>[^"]*)":|"[^"]*"[,\]}]*$)')
_IN_A_FIELD = {NUMBER: 1.6}
_IN_A_LINE = {NUMBER: EVERYDAY / 3, VALUE: EVERYDAY / 3, NAME: 2 * EVERYDAY, IDENTIFIER: VALUE}
_PHONE_OR_EMAIL = re.compile(r"[@\d](?:(?<=@)|(?:\D{0,2}\d){6})")


class Prose:
    """What somebody wrote. It is skimmed as a whole, and divided only when its passages are needed, as those of
    most messages in a long history never are.
    """

    keys: tuple[int, ...] = ()
    failed = False

    def __init__(
        self, text: str, lexicon: Lexicon, asked_for: str, wanted: Collection[str], grew: Callable[[int], None]
    ) -> None:
        self._text, self._lexicon, self._wanted, self._grew = text, lexicon, wanted, grew
        self._language = language = language_of(text)
        self.length = length = len(text)
        self.terms = lexicon.terms(text, language)
        self.has_identifier = IDENTIFIER in self.terms.values()
        self.hints = hints_of(text)
        self.secrets = find_secrets(text, asked_for)
        self.asks_for = secret_asked_for(text) if length < _QUESTION else ""
        """The kind of secret that an answer to it could be."""
        too_short = not language and length < _TOO_SHORT_TO_TELL and text.isascii()
        self.understood = None if too_short else bool(language and language.cues)
        """Whether it is in a language that has a file of data. None where it is too short to tell."""
        self.nbytes = 450 + sys.getsizeof(text) + sys.getsizeof(self.terms)

    @cached_property
    def items(self) -> tuple[Passage, ...]:
        pieces = prose_pieces(self._text, self._language)
        terms = partial(self._lexicon.terms, language=self._language) if len(pieces) > 1 else lambda _: self.terms
        items, _ = weighed(pieces, terms, _MOST_PASSAGES["prose"], self._wanted)
        self.nbytes += (more := _bytes_of(items))
        self._grew(more)
        return items

    @cached_property
    def may_hold_contact(self) -> bool:
        numbered = "address" in self.hints and any(map(str.isdigit, self._text))
        return numbered or _PHONE_OR_EMAIL.search(self._text) is not None


class Data:
    """A call's arguments or its result. The text itself is not kept, since it can be huge."""

    hints = frozenset[Cue]()
    asks_for = ""
    understood = None
    may_hold_contact = has_identifier = False

    def __init__(self, text: str, form: Form, lexicon: Lexicon, wanted: Collection[str]) -> None:
        pieces = data_pieces(text)
        keys, self.failed = (targets(pieces), False) if form == "arguments" else verdict(pieces)
        self.items, places = weighed(pieces, partial(_terms_of_data, lexicon), _MOST_PASSAGES[form], wanted, keys)
        self.keys = tuple(map(places.__getitem__, keys))
        """For a call, the passages that say what it acted on. For a result, those that say how it went."""
        self.length = len(text)
        self.terms = {term: weight for item in self.items for term, weight in item.terms.items()}
        self.secrets = find_secrets(text)
        self.nbytes = 400 + sys.getsizeof(self.terms) + _bytes_of(self.items)


Passages = Prose | Data
"""What one text comes to. Of a very long one, only the most telling pieces and its two ends are among the `items`."""


def total_of(passages: Passages) -> int:
    """How many pieces the text has."""
    return passages.items[-1].order + 1 if passages.items else 0


def is_whole(passages: Passages) -> bool:
    return len(passages.items) == total_of(passages)


def symbols_of(terms: Terms) -> list[str]:
    """The names, numbers and identifiers."""
    return [term for term, weight in terms.items() if weight >= VALUE]


class Reader:
    def __init__(self) -> None:
        self.lexicon = Lexicon()
        self._known: Recent[Hashable, Passages] = Recent(_CACHE_BYTES, lambda key, found: found.nbytes)
        # Held weakly, or the cache and its texts would keep each other alive after their Compactor.
        cache = weakref.ref(self._known)
        self._grew = lambda by: known.grew(by) if (known := cache()) is not None else None

    def read(self, text: str, form: Form = "prose", asked_for: str = "", wanted: Collection[str] = ()) -> Passages:
        """`asked_for` is the kind of secret that the message before asked for, if any. Even a very long text keeps
        its pieces that hold a `wanted` term.
        """
        # The text itself is not the key, or the cache would keep every huge result alive.
        key = form, len(text), hash(text), asked_for
        found = self._known.find(key) or self._known.put(key, self._read(text, form, asked_for, ()))
        searches = wanted and len(text) > _MOST_PASSAGES[form] and not is_whole(found)
        return self._read(text, form, asked_for, wanted) if searches else found

    def _read(self, text: str, form: Form, asked_for: str, wanted: Collection[str]) -> Passages:
        if form == "prose":
            return Prose(text, self.lexicon, asked_for, wanted, self._grew)
        return Data(text, form, self.lexicon, wanted)


def _bytes_of(items: tuple[Passage, ...]) -> int:
    return 300 + sum([2 * item.size + 40 * len(item.terms) + 400 for item in items])


def _terms_of_data(lexicon: Lexicon, piece: str) -> Terms:
    """In a field a number is a value. In a line of code or of a log, it is mostly a place or a time,
    and a capital says little.
    """
    terms = lexicon.terms(without_line_number(piece))
    field = _A_FIELD.match(piece)
    reweighed = _IN_A_FIELD if field else _IN_A_LINE
    # A field's name can be searched for, but only its value is news. In a map, the name may be an identifier.
    name = lexicon.terms(field["name"]) if field and field["name"] else {}
    return {
        term: EVERYDAY / 3 if term in name and weight < IDENTIFIER else reweighed.get(weight, weight)
        for term, weight in terms.items()
    }
