"""BM25 over texts, in English and Chinese."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from compactlab.caching import TextCache
from compactlab.engine.words import has_han, stems_of

Scores = NDArray[np.float64]

_SATURATION = 1.2
_LENGTH_EFFECT = 0.4
# "trip" is part of "roadtrip", and "地址" of "收货地址", but a part is weaker evidence than the word.
_PARTIAL_MATCH = 0.4
_MOST_PARTIAL_MATCHES = 20

# TERMS[text] is the text's stems.
TERMS = TextCache(lambda text: tuple(stems_of(text)))


class Index:
    def __init__(self, texts: Sequence[str], terms: Iterable[Sequence[str]] | None = None) -> None:
        """`terms` are each text's stems, where the caller has them already."""
        self.documents = list(map(TERMS.__getitem__, texts) if terms is None else terms)
        self.lengths = np.fromiter(map(len, self.documents), float, len(texts))
        average = max(float(self.lengths.sum()) / max(len(texts), 1), 1)
        self._damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * self.lengths / average)
        postings: dict[str, list[int]] = defaultdict(list)
        for number, document in enumerate(self.documents):
            for term in document:
                postings[term].append(number)
        self._postings = dict(postings)

    def scores(self, term: str) -> Scores:
        """Each text's score for one stem."""
        scores = np.zeros(len(self.documents))
        if found := Counter(self._postings.get(term, ())):
            holders, counts = list(found), np.fromiter(found.values(), float)
            rarity = math.log(1 + (len(self.documents) - len(holders) + 0.5) / (len(holders) + 0.5))
            scores[holders] = rarity * counts * (_SATURATION + 1) / (counts + self._damping[holders])
        return scores

    def loose_scores(self, term: str) -> Scores:
        """The same, counting words that hold the stem or are part of it."""
        scores = self.scores(term)
        shortest = 2 if has_han(term) else 4
        if not shortest <= len(term) <= 40 or any(map(str.isdigit, term)):
            return scores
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
