"""Finding the later passages that are about a subject, without dividing every message."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from itertools import islice

from compactlab.engine.quoting.transcript import Quote


class Mentions:
    def __init__(
        self, possible: Mapping[int, Iterable[str]], subjects: Callable[[int], Iterable[Collection[str]]]
    ) -> None:
        """`possible` is what each utterance may be about, and `subjects` gives what each of its passages is about."""
        self._subjects = cache(lambda at: list(subjects(at)))
        self._holders: dict[str, list[int]] = defaultdict(list)
        for at, terms in possible.items():
            for term in terms:
                self._holders[term].append(at)
        self._last: dict[tuple[str, int], list[Quote]] = {}

    def first_after(self, quote: Quote, subject: str, reach: int) -> Quote | None:
        """`reach` is in utterances."""
        holders = self._holders.get(subject, [])
        near = holders[bisect_left(holders, quote[0]) : bisect_right(holders, quote[0] + reach)]
        return next((found for at in near for found in self._in(at, subject) if found > quote), None)

    def last(self, subject: str, count: int) -> list[Quote]:
        """The newest first."""
        if (subject, count) not in self._last:
            holders = reversed(self._holders.get(subject, []))
            self._last[subject, count] = list(
                islice((found for at in holders for found in self._in(at, subject)[::-1]), count)
            )
        return self._last[subject, count]

    def _in(self, at: int, subject: str) -> list[Quote]:
        return [(at, place) for place, subjects in enumerate(self._subjects(at)) if subject in subjects]
