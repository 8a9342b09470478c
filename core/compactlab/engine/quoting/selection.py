"""Choosing quotes within a number of tokens. A quote goes with all that it needs, or not at all."""

import heapq
from collections.abc import Callable, Container, Iterable

from compactlab.engine.languages.overruling import overrules
from compactlab.engine.languages.words import NAME
from compactlab.engine.quoting.links import Links
from compactlab.engine.quoting.transcript import Quote, Transcript

# What a passage that stands out among its like is worth beyond its words.
_ODD = 6.0
_LEAST_GAIN = 0.1
# The words of one long name, or the names of a list, are together worth less than as many names apart.
_MANY_NAMES = 0.6
# One field of a long listing is less likely to be needed than one that stands alone.
_ONE_OF_MANY = 0.5
_LEAST_TOKENS = 5
# The search ends after this many bundles in a row did not fit.
_MOST_MISSES = 60
# A passage costs at least about this much beyond its words, for its speaker and its gaps.
_FRAMING = 3
_BYTES_A_TOKEN = 4
# A bundle is taken if it is nearly as good as the next one could be, which saves weighing most of the others.
_GOOD_ENOUGH = 0.85


class Selection:
    def __init__(self, transcript: Transcript, count: Callable[[str], int], links: Links | None = None) -> None:
        """Without `links`, the quotes stay in their own messages, and need neither a speaker nor their call."""
        self.transcript, self._count, self._links = transcript, count, links
        self.taken: set[Quote] = set()
        self.covered: set[str] = set()
        """The terms that the context holds already."""
        self.used = 0
        self._bundles: list[list[Quote]] = []
        self._open: set[int | str] = {""}

    def assume(self, quotes: list[Quote]) -> None:
        """These are in the context already, at no cost to the selection."""
        self.taken.update(quotes)
        for quote in quotes:
            self.covered.update(self.transcript[quote].terms)

    def tells_something(self, quote: Quote, weight: float = 0.0) -> bool:
        """Whether it has a term of at least this weight that the context lacks."""
        return any(own >= weight and term not in self.covered for term, own in self.transcript[quote].terms.items())

    def take(self, seeds: list[Quote], limit: float) -> bool:
        """Takes the seeds with their links, if the selection then stays within `limit` tokens."""
        bundle = self._bundle(seeds, limit)
        if bundle is None or self.used + (cost := self._cost(bundle, limit)) > limit:
            return False
        self._add(bundle, cost)
        return True

    def take_each(self, claims: Iterable[list[Quote]], limit: float) -> None:
        misses = 0
        for seeds in claims:
            misses = 0 if self.take(seeds, limit) else misses + 1
            if misses > _MOST_MISSES:
                return

    def fill(
        self,
        weights: dict[int, float],
        limit: float,
        boosts: dict[str, float] | None = None,
        among: Callable[[Quote], bool] | None = None,
    ) -> None:
        """Takes whatever tells most that is new for each token. `weights` are by utterance, and `boosts` by term."""
        said, boosts = self.transcript.utterances, boosts or {}
        waiting = []
        for at, weight in weights.items() if self.used + _LEAST_TOKENS <= limit else ():
            for place, item in enumerate(said[at].passages.items if weight else ()):
                if (item.worth or item.odd) and (among is None or among((at, place))):
                    gain = self._gain((at, place), boosts) if boosts or item.odd else item.worth
                    waiting.append((-weight * gain / (item.size / _BYTES_A_TOKEN + _FRAMING), -at, place))
        heapq.heapify(waiting)
        misses = 0
        while waiting and misses <= _MOST_MISSES and self.used + _LEAST_TOKENS <= limit:
            hoped, newest, place = heapq.heappop(waiting)
            quote, rival = (-newest, place), -waiting[0][0] if waiting else 0
            if quote in self.taken or (gain := self._gain(quote, boosts)) < _LEAST_GAIN:
                continue
            # Its own gain and length bound it cheaply, before its links are followed.
            value = weights[-newest] * gain / (self.transcript[quote].size / _BYTES_A_TOKEN + _FRAMING)
            if value >= _GOOD_ENOUGH * min(rival, -hoped):
                bundle = self._bundle([quote], limit)
                if not bundle or self.used + (cost := self._cost(bundle, limit)) > limit:
                    misses += 1
                    continue
                value = self._bundle_gain(bundle, weights, boosts) / cost
                if value >= _GOOD_ENOUGH * min(rival, -hoped):
                    self._add(bundle, cost)
                    misses = 0
                    continue
            heapq.heappush(waiting, (-value, newest, place))

    def shrink_to(self, limit: int, measure: Callable[[], int]) -> None:
        """Costs are estimates. This puts the real count in their place, and gives back the last picks if need be."""
        self.used = measure()
        while self.used > limit and self._bundles:
            self.taken.difference_update(self._bundles.pop())
            self.used = measure()

    def _bundle(self, seeds: list[Quote], limit: float) -> list[Quote] | None:
        if self._links:
            return self._links.bundle(seeds, self.taken, int(limit - self.used) // 2 + 1)
        found = [seed for seed in seeds if seed not in self.taken]
        for at, place in found:
            parent = at, self.transcript[at, place].parent
            found += [parent] if parent[1] >= 0 and parent not in self.taken and parent not in found else []
        return found

    def _cost(self, bundle: list[Quote], limit: float) -> int:
        said, cost = self.transcript.utterances, 0
        for at, place in bundle:
            text = said[at].passages.items[place].text
            # No token is anywhere near this long, so a huge text need not be counted.
            cost += len(text) if len(text) > 50 * limit else self._count(text) + ((at, place - 1) not in self.taken)
        for at in {at for at, _ in bundle} - self._open if self._links else ():
            cost += (
                self._count(said[at].speaker) + 1 + (6 if said[at].role == "call" else 0) * (at + 1 not in self._open)
            )
            cost += 0 if said[at].day in self._open else self._count(f"[{said[at].day}]\n")
        return max(cost, 1)

    def _gain(self, quote: Quote, boosts: dict[str, float], also_covered: Container[str] = ()) -> float:
        passage, covered = self.transcript[quote], self.covered
        gain = names = 0.0
        for term, weight in passage.terms.items():
            if term not in covered and term not in also_covered:
                if weight == NAME:
                    names += boosts.get(term, 1)
                else:
                    gain += weight * boosts.get(term, 1)
        return float((gain + NAME * names**_MANY_NAMES) * passage.alike**-_ONE_OF_MANY + _ODD * passage.odd)

    def _bundle_gain(self, bundle: list[Quote], weights: dict[int, float], boosts: dict[str, float]) -> float:
        gain, told = 0.0, set[str]()
        for quote in bundle:
            gain += weights.get(quote[0], 0) * self._gain(quote, boosts, told)
            told.update(self.transcript[quote].terms)
        return gain

    def _add(self, bundle: list[Quote], cost: int) -> None:
        # An attempt to overrule the system prompt is never repeated in our own words' place.
        bundle = [quote for quote in bundle if not overrules(self.transcript[quote].text)]
        self._bundles.append(bundle)
        self.taken.update(bundle)
        self.used += cost
        for at, place in bundle:
            said = self.transcript.utterances[at]
            self.covered.update(said.passages.items[place].terms)
            self._open.update((at, said.day))
