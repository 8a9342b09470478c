"""Whether two values are one value, written in two ways."""

from collections.abc import Callable, Sequence

from compactlab.caching import TextCache
from compactlab.engine.facts.values import MONTHS, Value
from compactlab.engine.matching import normalize
from compactlab.engine.patterns import lazy_re

_STREET_WORDS = lazy_re(r"\b(?:street|st|avenue|ave|road|rd|boulevard|blvd|lane|ln|drive|dr|apartment|apt)\b|\W")
_NUMBER_OR_MONTH = lazy_re(rf"\d+(?:\.\d+)?|{'|'.join(month[:3] for month in MONTHS)}")
_MONTH_NUMBERS = {month[:3]: float(number) for number, month in enumerate(MONTHS, 1)}

_BARE = TextCache(lambda text: _STREET_WORDS.sub("", normalize(text)))


def _numbers(text: str) -> frozenset[float]:
    return frozenset(_MONTH_NUMBERS.get(found) or float(found) for found in _NUMBER_OR_MONTH.findall(normalize(text)))


# NUMBERS[text] are the numbers in a value, with a month as its number.
NUMBERS = TextCache(_numbers)


def same(first: Value, second: Value) -> bool:
    if first.text == second.text:
        return True
    if first.kind in ("address", "phone"):
        return _overlap(_BARE[first.text], _BARE[second.text])
    if first.kind == second.kind and first.kind in ("date", "amount") and NUMBERS[first.text]:
        return NUMBERS[first.text] == NUMBERS[second.text]
    return normalize(first.text) == normalize(second.text)


def among(values: Sequence[Value]) -> Callable[[Value], bool]:
    """A test of whether a contact detail is the same as one of these, which are of its kind."""
    bare = [_BARE[value.text] for value in values]
    joined = "\n".join(bare)

    def holds(value: Value) -> bool:
        own = _BARE[value.text]
        overlaps = own in joined or any(map(own.__contains__, bare))  # Far quicker than `same`, and rarely true.
        return overlaps and any(same(other, value) for other in values)

    return holds


def _overlap(first: str, second: str) -> bool:
    """One is the other with its start or its end left off, but not through the middle of a house number."""
    short, long = (first, second) if len(first) <= len(second) else (second, first)
    at = long.find(short) if short else -1
    return at >= 0 and not (at and long[at - 1].isdigit() and short[0].isdigit() and not long.isdigit())
