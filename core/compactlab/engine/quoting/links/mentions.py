"""Finding the later passages that are about a subject, without dividing every message."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache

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

    def after(self, quote: Quote, subject: str, reach: int = 10**9, newest_first: bool = False) -> Iterator[Quote]:
        """`reach` is in utterances."""
        holders, step = self._holders.get(subject, ()), -1 if newest_first else 1
        for index in range(bisect_left(holders, quote[0]), bisect_right(holders, quote[0] + reach))[::step]:
            at = holders[index]
            places = [place for place, subjects in enumerate(self._subjects(at)) if subject in subjects]
            yield from ((at, place) for place in places[::step] if (at, place) > quote)
