"""Choosing quotes within a number of tokens. A quote goes with all that it needs, or not at all."""

import heapq
from collections.abc import Callable, Container, Iterable
from functools import partial

from compactlab.engine.languages.overruling import overrules
from compactlab.engine.languages.words import IDENTIFIER, NAME
from compactlab.engine.quoting.links import Links
from compactlab.engine.quoting.passages import Passage
from compactlab.engine.quoting.transcript import Quote, Role, Transcript

# What a passage that stands out among its like is worth beyond its words.
_ODD = 6.0
_LEAST_GAIN = 0.2
# One field of a long listing is less likely to be needed than one that stands alone.
_ONE_OF_MANY = 0.5
_LEAST_TOKENS = 5
# The search ends after this many bundles in a row did not fit.
_MOST_MISSES = 30
# A passage costs at least about this much beyond its words, for its speaker and its gaps.
_FRAMING = 3
_BYTES_A_TOKEN = 4
# Only a ruled line or a deep indentation comes near this, so a larger bundle is given up before it is counted.
_MOST_CHARACTERS_A_TOKEN = 8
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
        self, weights: dict[int, float], limit: float, boosts: dict[str, float] | None = None, least: float = 0.0
    ) -> None:
        """Takes whatever tells most that is new for each token. `weights` are by utterance, and `boosts` by term.
        A term that weighs less than `least` tells nothing.
        """
        said, gain_of = self.transcript.utterances, partial(self._gain, boosts or {}, least)
        waiting = []
        for at, weight in weights.items() if self.used + _LEAST_TOKENS <= limit else ():
            role, routine = said[at].role, said[at].routine
            for place, item in enumerate(said[at].passages.items if weight else ()):
                if (item.worth >= least or item.odd) and _stands_alone(item, role) and place not in routine:
                    gain = gain_of((at, place)) if boosts or least or item.odd else item.worth
                    waiting.append((-weight * gain / (item.size / _BYTES_A_TOKEN + _FRAMING), -at, place))
        heapq.heapify(waiting)
        misses = 0
        # By companion, the entries that were put back for its cost. Once it is taken, they get another hearing.
        held_back: dict[Quote, list[tuple[float, int, int]]] = {}
        while waiting and misses <= _MOST_MISSES and self.used + _LEAST_TOKENS <= limit:
            hoped, newest, place = heapq.heappop(waiting)
            quote, rival = (-newest, place), -waiting[0][0] if waiting else 0
            if quote in self.taken or (gain := gain_of(quote)) < _LEAST_GAIN:
                continue
            # Its own gain and length bound it cheaply, before its links are followed.
            value = alone = weights[-newest] * gain / (self.transcript[quote].size / _BYTES_A_TOKEN + _FRAMING)
            if value >= _GOOD_ENOUGH * min(rival, -hoped):
                # A clause goes apart from its sentence only for a value. Without one, it says too little.
                whole = [] if self.transcript[quote].has_value else self.transcript.sentence_of(quote)
                bundle = self._bundle(list(dict.fromkeys([quote, *whole])), limit)
                if not bundle or self.used + (cost := self._cost(bundle, limit)) > limit:
                    misses += 1
                    continue
                value = self._bundle_gain(bundle, weights, gain_of) / cost
                if value >= _GOOD_ENOUGH * min(rival, -hoped):
                    self._add(bundle, cost)
                    for entry in {entry for taken in bundle for entry in held_back.pop(taken, ())}:
                        heapq.heappush(waiting, entry)
                    misses = 0
                    continue
                for companion in bundle[1:]:
                    held_back.setdefault(companion, []).append((-alone, newest, place))
            heapq.heappush(waiting, (-value, newest, place))

    def shrink_to(self, limit: int, measure: Callable[[], int]) -> None:
        """Costs are estimates. This puts the real count in their place, and gives back the last picks if need be."""
        self.used = measure()
        while self.used > limit and self._bundles:
            self.taken.difference_update(self._bundles.pop())
            self.used = measure()

    def _bundle(self, seeds: list[Quote], limit: float) -> list[Quote] | None:
        if self._links:
            return self._links.bundle(seeds, self.taken, (limit - self.used) * _MOST_CHARACTERS_A_TOKEN)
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

    def _gain(self, boosts: dict[str, float], least: float, quote: Quote, also_covered: Container[str] = ()) -> float:
        passage, covered = self.transcript[quote], self.covered
        gain = 0.0
        for term, weight in passage.terms.items():
            if weight >= least and term not in covered and term not in also_covered:
                gain += weight * boosts.get(term, 1) * (passage.share_of_a_name if weight == NAME else 1)
        return float(gain * passage.alike**-_ONE_OF_MANY + _ODD * (passage.odd and least < IDENTIFIER))

    def _bundle_gain(self, bundle: list[Quote], weights: dict[int, float], gain_of: Callable[..., float]) -> float:
        gain, told = 0.0, set[str]()
        for quote in bundle:
            gain += weights.get(quote[0], 0) * gain_of(quote, told)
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


def _stands_alone(passage: Passage, role: Role) -> bool:
    """A goodbye, or a question of the assistant's that names nothing, is quoted only with something that needs it."""
    if passage.odd or passage.has_value:
        return True
    idle = not passage.verbatim and ("closing" in passage.cues or (role == "assistant" and passage.asks))
    return passage.worth >= _LEAST_GAIN and not idle
