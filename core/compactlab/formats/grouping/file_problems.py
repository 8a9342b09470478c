"""What could not be read in one file."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from compactlab.formats import limits
from compactlab.formats.grouping.unread_text import unread_text
from compactlab.formats.json_values import clean, shown
from compactlab.formats.results import Problem


class FileProblems:
    def __init__(self, file: str, ignored_fields: Sequence[str]) -> None:
        self._file = file
        self._ignored_fields = frozenset(ignored_fields)
        self._listed: list[Problem] = []
        self._unlisted = 0
        self._examples: dict[str, tuple[int, str]] = {}
        self._counts: Counter[str] = Counter()

    def report(self, line: int | None, cause: str) -> None:
        if len(self._listed) < limits.MAX_PROBLEMS:
            self._listed.append(Problem(self._file, line, cause))
        else:
            self._unlisted += 1

    def account(self, line: int, source: Any, taken: Sequence[Any], noise: frozenset[str] = frozenset()) -> None:
        """Notes the text of `source` that is not in `taken`. Each field is one problem, however often it occurs."""
        for path, text in unread_text(source, taken, noise):
            if (field := clean(path)) in self._ignored_fields:
                continue
            if field in self._examples or len(self._examples) < limits.MAX_PROBLEMS:
                self._examples.setdefault(field, (line, shown(text[:60])))
                self._counts[field] += 1
            else:
                self._unlisted += 1

    def all(self) -> list[Problem]:
        unread = []
        for field, (line, example) in self._examples.items():
            places = f" in {self._counts[field]:,} places, such as" if self._counts[field] > 1 else ":"
            where = f" under {field!r}" if field else ""
            unread.append(Problem(self._file, line, f"the text{where} was not imported{places} {example}", field))
        more = [Problem(self._file, None, f"{self._unlisted:,} more problems are not listed")] * bool(self._unlisted)
        return self._listed + unread + more
