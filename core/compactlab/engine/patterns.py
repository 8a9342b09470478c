"""Regular expressions that are compiled at first use.

Compiling them all takes longer than most calls do, and an English conversation never needs the Chinese ones.
"""

import re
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
