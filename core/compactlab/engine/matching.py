"""Whether a text holds a value, however the value is typed."""

import re
import unicodedata
from functools import cached_property

from compactlab.engine.languages.chinese import HAN

_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}(?!\d))")
_ZERO_DECIMALS = re.compile(r"\.(?<=\d\.)0+(?![\d.]\d|\d)")
_TRAILING_ZERO = re.compile(r"(?<![\d.])(\d+\.\d)0(?![\d.]\d|\d)")
_ORDINAL = re.compile(r"(?:st|nd|rd|th)(?<=\d..)\b")
# A space matters only between two words or two numbers: "7 pm" is "7pm", and "88 号" is "88号".
_IDLE_SPACE = re.compile(rf" (?:(?![^\W{HAN}])|(?<![^\W{HAN}] )|(?<=\d )(?=\D)|(?<=\D )(?=\d)(?<![a-z] ))")
_MARKUP = str.maketrans({"*": None, "`": None, "’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "—": "-", "￥": "¥"})
_HAS_MARKUP = re.compile(f"[{''.join(map(chr, _MARKUP))}]")
# A miss reads the whole text. After this many, a set of its short pieces pays for itself.
_MISSES_BEFORE_INDEXING = 300
_PIECE = 4


def normalize(text: str) -> str:
    """Letter case, character width, spacing and number format made alike."""
    text = unicodedata.normalize("NFKC", text).casefold()
    text = " ".join((text.translate(_MARKUP) if _HAS_MARKUP.search(text) else text).split())
    text = _ZERO_DECIMALS.sub("", _THOUSANDS.sub("", text))
    text = _ORDINAL.sub("", _TRAILING_ZERO.sub(r"\1", text) if "." in text else text)
    return _IDLE_SPACE.sub("", text) if " " in text else text


class Haystack:
    """`value in Haystack(text)`. "12" is not in "120" or "12.5", and "Ann" is not in "Annual"."""

    def __init__(self, text: str) -> None:
        self._text = normalize(text)
        self._misses = 0

    @cached_property
    def _pieces(self) -> set[str]:
        return {self._text[at : at + _PIECE] for at in range(len(self._text))}

    def __contains__(self, value: str) -> bool:
        text, needle = self._text, normalize(value)
        indexed = self._misses > _MISSES_BEFORE_INDEXING and len(needle) >= _PIECE
        if indexed and not (needle[:_PIECE] in self._pieces and needle[-_PIECE:] in self._pieces):
            return False
        start = text.find(needle) if needle else -1
        while start >= 0:
            stop = start + len(needle)
            before, after = text[max(start - 2, 0) : start][::-1], text[stop : stop + 2]
            if not _runs_on(needle[0], before) and not _runs_on(needle[-1], after):
                return True
            start = text.find(needle, start + 1)
        self._misses += 1
        return False


def _runs_on(edge: str, beyond: str) -> bool:
    """Whether the characters beyond a match, nearest first, make it part of a longer word or number."""
    if edge.isdigit():
        return beyond[:1].isdigit() or (beyond[:1] == "." and beyond[1:].isdigit())
    return edge.isalpha() and edge < "\u2e80" and beyond[:1].isalpha() and beyond[0] < "\u2e80"
