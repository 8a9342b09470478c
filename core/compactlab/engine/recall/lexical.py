"""BM25, in any language."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property, reduce

import numpy as np
from numpy.typing import NDArray

from compactlab.engine.languages.words import has_han

Scores = NDArray[np.float64]

_SATURATION = 1.2
_LENGTH_EFFECT = 0.25
# "trip" is part of "roadtrip", and "地址" of "收货地址", but a part is weaker evidence than the word.
_PARTIAL_MATCH = 0.4
_MOST_PARTIAL_MATCHES = 20


class Index:
    def __init__(self, documents: Sequence[Collection[str]]) -> None:
        """Each document is its distinct terms."""
        self.lengths = np.fromiter(map(len, documents), float, len(documents))
        average = max(float(self.lengths.sum()) / max(len(documents), 1), 1)
        self._damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * self.lengths / average)
        postings: dict[str, list[int]] = defaultdict(list)
        for number, document in enumerate(documents):
            for term in document:
                postings[term].append(number)
        self._postings = dict(postings)

    def scores(self, term: str) -> Scores:
        """Each text's score for one stem."""
        scores = np.zeros(len(self.lengths))
        if holders := self._postings.get(term):
            rarity = math.log(1 + (len(self.lengths) - len(holders) + 0.5) / (len(holders) + 0.5))
            scores[holders] = rarity * (_SATURATION + 1) / (1 + self._damping[holders])
        return scores

    def loose_scores(self, term: str) -> Scores:
        """The same, counting words that hold the stem or are part of it."""
        scores = self.scores(term)
        shortest = 2 if has_han(term) else 4
        if not shortest <= len(term) <= 40 or (any(map(str.isdigit, term)) and not term.isdigit()):
            return scores
        if term.isdigit():
            # "4471" is how people refer to "QX-4471".
            longer = (other for joint in "-_" for other in self._holding(joint + term))
            return reduce(np.maximum, map(self.scores, longer), scores)
        parts = [part for size in range(shortest, len(term)) for part in (term[:size], term[-size:])]
        related = [part for part in parts if part in self._postings] + self._holding(term[:6])
        for other in related[:_MOST_PARTIAL_MATCHES]:
            if other != term:
                scores = np.maximum(scores, _PARTIAL_MATCH * self.scores(other))
        return scores

    def _holding(self, part: str) -> list[str]:
        words, found = self._vocabulary, list[str]()
        at = words.find(part)
        while at >= 0 and len(found) < _MOST_PARTIAL_MATCHES:
            stop = words.index(" ", at)
            found.append(words[words.rfind(" ", 0, at) + 1 : stop])
            at = words.find(part, stop)
        return found

    @cached_property
    def _vocabulary(self) -> str:
        return " ".join(self._postings) + " "
