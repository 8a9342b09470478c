"""BM25 over messages, in English and Chinese."""

import calendar
import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from compactlab.caching import TextCache
from compactlab.engine.words import stems_of

Scores = NDArray[np.float64]

_SATURATION = 1.2
_LENGTH_EFFECT = 0.4

# TERMS[text] counts the text's stems.
TERMS = TextCache(lambda text: dict(Counter(stems_of(text))))


class Index:
    def __init__(self, texts: Sequence[str]) -> None:
        self.documents = list(map(TERMS.__getitem__, texts))
        lengths = np.fromiter(map(len, self.documents), float, len(texts))
        self._damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * lengths / max(lengths.mean(), 1))
        self._postings: dict[str, list[int]] = {}
        for number, document in enumerate(self.documents):
            for term in document:
                self._postings.setdefault(term, []).append(number)

    def rarity(self, term: str) -> float:
        holding = len(self._postings.get(term, ()))
        return math.log(1 + (len(self.documents) - holding + 0.5) / (holding + 0.5))

    def scores(self, term: str) -> Scores:
        scores = np.zeros(len(self.documents))
        if holders := self._postings.get(term):
            counts = np.array([self.documents[number][term] for number in holders], float)
            scores[holders] = self.rarity(term) * counts * (_SATURATION + 1) / (counts + self._damping[holders])
        return scores
