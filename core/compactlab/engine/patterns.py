"""Regular expressions that are compiled at first use.

Compiling them all takes longer than most calls do, and an English conversation never needs the Chinese ones.
"""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import Any, cast


class _Lazy:
    def __init__(self, source: str, flags: int) -> None:
        self._arguments = source, flags

    def __getattr__(self, name: str) -> Any:
        # From now on the attribute is found without this method.
        attribute = vars(self)[name] = getattr(re.compile(*self._arguments), name)
        return attribute


def lazy_re(source: str, flags: int = 0) -> re.Pattern[str]:
    return cast("re.Pattern[str]", _Lazy(source, flags))


def any_word(words: Iterable[str]) -> str:
    """A pattern for one of some lower-case words, for use under `(?i)`. Where one starts another, the longer wins.

    `re` passes over a branch at once only if its first letter is tested without that flag.
    """
    groups = groupby(sorted(words, reverse=True), key=lambda word: word[0])
    branches = (f"(?-i:[{first.upper()}{first}])(?:{'|'.join(word[1:] for word in rest)})" for first, rest in groups)
    return f"(?:{'|'.join(branches)})"
