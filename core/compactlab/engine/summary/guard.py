"""The fact guard's report on a model's summary: which values it dropped, and which it made up."""

import re
from collections.abc import Iterable

from compactlab.engine.languages import LANGUAGES
from compactlab.engine.languages.exact_values import Value, values_in
from compactlab.engine.matching import Haystack, normalize

_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_LIST_NUMBER = re.compile(r"(?m)^\W*\d+[.)]\s")


def restored_values(summary: str, quotes: str) -> tuple[str, ...]:
    """The values that only the guard's quotes hold."""
    own = Haystack(summary)
    found = (value for line in quotes.splitlines()[1:] for value in values_in(re.split("[:：]", line, maxsplit=1)[-1]))
    return tuple(dict.fromkeys(value.text for value in found if value.kind != "quantity" and value.text not in own))


def invented_values(summary: str, sources: Iterable[str]) -> tuple[str, ...]:
    """The identifiers, amounts, dates and the like in a summary that its sources hold in no spelling."""
    values = [value for value in values_in(_LIST_NUMBER.sub("", summary), names=False) if value.kind != "quantity"]
    if not values:
        return ()
    text = "\n".join(sources)
    said = Haystack(text)
    # An address may have run on into the next item of a list.
    unseen = [value for value in values if not all(part in said for part in value.text.split(", "))]
    lines = [_numbers(line) for line in text.splitlines()] if unseen else []
    return tuple(dict.fromkeys(value.text for value in unseen if not _respelled(value, lines)))


def _respelled(value: Value, lines: list[set[float]]) -> bool:
    """Such as "3 March" for "2026-03-03", or "$40" for "40 dollars": some line has all of its numbers."""
    numbers = _numbers(value.text)
    if value.kind == "time":
        hours = {number % 12 for number in numbers} - {0}
        return any(hours <= {number % 12 for number in line} for line in lines)
    if value.kind == "phone":
        return any(numbers <= line or float("".join(filter(str.isdecimal, value.text))) in line for line in lines)
    return value.kind in ("date", "amount", "address") and any(numbers <= line for line in lines)


def _numbers(text: str) -> set[float]:
    """A month's name counts as its number."""
    text = normalize(text)
    named = (
        at
        for language in LANGUAGES
        for at, name in enumerate(language.months, 1)
        if re.search(rf"(?<![a-z]){name[:3]}", text)
    )
    return {*map(float, _NUMBER.findall(text)), *named}
