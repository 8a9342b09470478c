"""Reading a text into passages, once for each Compactor."""

import re
from collections.abc import Callable, Collection, Hashable
from typing import Literal

from compactlab.caching import Recent
from compactlab.engine.languages import cues_of, language_of
from compactlab.engine.languages.language import Cue
from compactlab.engine.languages.words import EVERYDAY, IDENTIFIER, NUMBER, Lexicon, Terms
from compactlab.engine.quoting.data import data_pieces, without_line_number
from compactlab.engine.quoting.passages import Passages, Piece, weighed
from compactlab.engine.quoting.prose import prose_pieces
from compactlab.engine.quoting.secrets import find_secrets, secret_asked_for

Form = Literal["prose", "arguments", "result"]

_CACHE_BYTES = 64_000_000
_MOST_PASSAGES = {"prose": 600, "arguments": 120, "result": 200}
_TOO_SHORT_TO_TELL = 40
_QUESTION = 600
_AFTER_A_HIT = 8
_SHORT_RESULT = 160
_TARGET_LENGTH = 140
_NAMES_A_FILE = re.compile(r'\W*"\w*(?:path|file|filename)"\s*:\s*"|\*\*\* \w+ File: |\+\+\+ ', re.IGNORECASE)
_VERDICT_FIELD = re.compile(
    r'\W*"(?:errors?|status|success|ok|result|exit_code|returncode|is_error)"\s*:', re.IGNORECASE
)
_BAD_VERDICT = re.compile(r'(?i)"(?:success|ok)"\s*:\s*false|(?:exit.?code|returncode|exit status)"?[\s:=]*-?[1-9]')
_NO_FAILURE = re.compile(r'(?i)\b(?:0|no) (?:errors?|fail\w*)|(?:errors?|fail\w*)"?[:=] ?(?:null|false|0|\[\]|"")')
_ERROR_CLASS = re.compile(r"[A-Z]\w+(?:Error|Exception):")
_A_FIELD = re.compile(r'[\[{\s]*"[^"]*"(?::|[,\]}]+$)')
_IN_A_LINE = {NUMBER: EVERYDAY, IDENTIFIER: 1.2}
_HEAD, _TAIL = 3, 8


class Reader:
    def __init__(self) -> None:
        self.lexicon = Lexicon()
        self._known: Recent[Hashable, Passages] = Recent(_CACHE_BYTES, lambda key, found: found.nbytes)

    def read(self, text: str, form: Form = "prose", asked_for: str = "") -> Passages:
        """`asked_for` is the kind of secret that the message before asked for, if any."""
        # The text itself is not the key, or the cache would keep every huge result alive.
        key = form, len(text), hash(text), asked_for
        return self._known.find(key) or self._known.put(key, self.search(text, form, (), asked_for))

    def search(self, text: str, form: Form, wanted: Collection[str], asked_for: str = "") -> Passages:
        """Like `read`, but even of a very long text it keeps the pieces that hold a wanted term."""
        language = language_of(text)
        terms: Callable[[str], Terms]
        keys: list[int] = []
        failed = False
        if form == "prose":
            pieces, terms = prose_pieces(text, language), lambda piece: self.lexicon.terms(piece, language)
        else:
            pieces, terms = data_pieces(text), self._terms_of_data
            keys, failed = (_targets(pieces), False) if form == "arguments" else _verdict(pieces)
        most = _MOST_PASSAGES[form]
        hits = [len(terms(piece.text).keys() & wanted) for piece in pieces] if wanted else []
        best = sorted(filter(hits.__getitem__, range(len(hits))), key=lambda at: -hits[at])[: most // _AFTER_A_HIT]
        best = [near for at in best for near in range(at, min(at + _AFTER_A_HIT, len(pieces)))]
        items, places = weighed(pieces, terms, most, [*keys, *best])
        return Passages(
            items,
            total=len(pieces),
            length=len(text),
            nbytes=200 + sum([2 * item.size + 30 * len(item.terms) + 350 for item in items]),
            secrets=find_secrets(text, asked_for),
            asks_for=secret_asked_for(text) if form == "prose" and len(text) < _QUESTION else "",
            understood=bool(language.cues)
            if language
            else None
            if len(text) < _TOO_SHORT_TO_TELL and text.isascii()
            else False,
            keys=tuple(map(places.__getitem__, keys)),
            failed=failed,
        )

    def _terms_of_data(self, piece: str) -> Terms:
        """In a field a number is a value. In a line of code or of a log, it is mostly a place or a time."""
        terms = self.lexicon.terms(without_line_number(piece))
        if _A_FIELD.match(piece):
            return terms
        return {term: _IN_A_LINE.get(weight, weight) for term, weight in terms.items()}


def _targets(pieces: list[Piece]) -> list[int]:
    """What a call acted on: the files that it names, or else its first arguments."""
    files = [at for at, piece in enumerate(pieces) if _NAMES_A_FILE.match(piece.text)][:_TAIL]
    length = 0
    for at, piece in enumerate(pieces):
        length += len(piece.text)
        if files and at >= files[0]:
            return sorted({*range(min(at, 1)), *files})
        if length > _TARGET_LENGTH and at and not pieces[at - 1].text.endswith(":"):
            return sorted({*range(at), *files})
    return list(range(len(pieces)))


def _verdict(pieces: list[Piece]) -> tuple[list[int], bool]:
    """The pieces of a result that say how it went, and whether they speak of a failure."""
    ends = sorted({*range(len(pieces))[:_HEAD], *range(len(pieces))[-_TAIL:]})
    # A line of source code that handles an error is no error.
    said = [at for at in ends if without_line_number(text := pieces[at].text) == text and not text[0].isspace()]
    bad = [at for at in said if _speaks_of_failure(pieces[at].text)]
    if len(pieces) <= _TAIL and sum(len(piece.text) for piece in pieces) <= _SHORT_RESULT:
        return list(range(len(pieces))), bool(bad)
    if bad:
        # A bare "ERROR:" leaves the cause to the next line.
        cause = [bad[-1] + 1] if pieces[bad[-1]].text.endswith(":") and bad[-1] + 1 < len(pieces) else []
        return bad[-2:] + cause, True
    good = [at for at in said if _VERDICT_FIELD.match(pieces[at].text) or "success" in _cues(pieces[at].text)]
    return good[-1:], False


def _cues(line: str) -> frozenset[Cue]:
    """A name such as `created_at` says nothing of how a call went."""
    return cues_of(line.replace("_", "x"))


def _speaks_of_failure(line: str) -> bool:
    if _BAD_VERDICT.search(line) or _ERROR_CLASS.search(line):
        return True
    is_code = line.endswith(("{", ";")) or line.startswith(("//", "#", "import ", "from ", "def ", "class "))
    return not is_code and "failure" in _cues(_NO_FAILURE.sub("", line))
