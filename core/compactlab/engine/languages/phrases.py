"""Searching a text for many phrases at once."""

import re
from collections.abc import Collection


def any_of(phrases: Collection[str]) -> str:
    """A pattern in which phrases share their beginnings, which `re` tries many times faster than a list."""
    rests: dict[str, list[str]] = {}
    for phrase in filter(None, phrases):
        rests.setdefault(phrase[0], []).append(phrase[1:])
    branches = [re.escape(first) + any_of(rest) for first, rest in rests.items()]
    if not branches or (len(branches) == 1 and "" not in phrases):
        return "".join(branches)
    return f"(?:{'|'.join(branches)}){'?' * ('' in phrases)}"
