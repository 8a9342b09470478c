"""How much each old utterance bears on a question."""

import numpy as np

from compactlab.engine.languages import cues_of
from compactlab.engine.languages.words import Lexicon
from compactlab.engine.quoting.transcript import Transcript
from compactlab.engine.recall.dates import day_number, days_asked
from compactlab.engine.recall.lexical import Index, Scores

# The share of a message's score that its neighbours get, by distance. An answer seldom repeats its question's words,
# and a speaker goes on with a subject in their next message, two places later.
_NEIGHBOURS = {1: 0.4, 2: 0.55, 3: 0.17, 4: 0.2, 5: 0.08, 6: 0.1, -1: 0.25, -2: 0.33, -3: 0.12, -4: 0.12}
_BACKGROUND = 0.02
_SPEAKER_BOOST = 2.2
_DATE_BOOST = 2.2
_DATE_SCORE = 0.2
_VECTOR_SHARE = 0.8
# Dividing by the full length would favour fragments that say nothing.
_LENGTH_PENALTY = 0.42
_MOST_TERMS = 64
_BEST, _READ_CLOSELY = 150, 60


class Archive:
    """What is known of the old messages before any question."""

    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        said = transcript.utterances
        self.index = Index([one.passages.terms for one in said])
        numbers = {day: day_number(day) for day in {one.day for one in said}}
        self._days = np.array([numbers[one.day] for one in said])
        speakers = [one.speaker if one.role in ("user", "assistant") else "" for one in said]
        self._speakers = np.array(speakers)
        named = set(speakers) - {"", *transcript.labels.speakers.values()}
        self._names = {name: set(Lexicon().terms(name)) for name in named}
        self._from_user = np.array([one.role == "user" for one in said])
        # A call that was made again, or a plan that was replaced, is better known from its last time.
        self._stands = np.array([not (one.action and one.action.latest) for one in said])

    def relevance(self, question: str, terms: dict[str, float], day: str = "", cosines: Scores | None = None) -> Scores:
        """`terms` are the question's, each with its weight, and `day` is when it is asked."""
        named = [name for name, words in self._names.items() if words and all(terms.get(word) == 1 for word in words)]
        scores = np.zeros(len(self._days))
        # A long message usually ends on its question.
        for term in list(terms)[-_MOST_TERMS:]:
            if not any(term in self._names[name] for name in named):
                scores += terms[term] * self.index.loose_scores(term)
        scores = _scaled(scores)
        if cosines is not None:
            scores += _VECTOR_SHARE * _scaled(np.maximum(cosines - np.median(cosines), 0)) ** 2
        scores = _scaled(self._with_neighbours(scores))
        if days := days_asked(question, day_number(day) or int(self._days.max())):
            then = np.any([(self._days >= first) & (self._days <= last) for first, last in days], axis=0)
            scores = np.where(then, (scores + _DATE_SCORE) * _DATE_BOOST, scores)
        scores[~self._stands] = 0
        cues = cues_of(question)
        if named:
            return np.where(np.isin(self._speakers, named), (scores + _BACKGROUND) * _SPEAKER_BOOST, scores)
        if "self" in cues and "asks_again" not in cues:
            return np.where(self._from_user, scores * _SPEAKER_BOOST, scores)
        return scores

    def ranked(self, relevance: Scores) -> list[int]:
        """The relevant utterances, by what each is worth for its length."""
        scores = relevance * (self.index.lengths + 6) ** -_LENGTH_PENALTY
        best = [int(at) for at in np.argsort(-scores, kind="stable")[:_BEST] if scores[at] > 0]
        return sorted(best[:_READ_CLOSELY], key=lambda at: -scores[at] * self._tells_of_self(at)) + best[_READ_CLOSELY:]

    def _tells_of_self(self, at: int) -> float:
        """Where speakers tell of themselves, they say more than where they only respond to the other."""
        opening = self.transcript.utterances[at].passages.items[:8]
        own, other = (sum(cue in item.cues for item in opening) for cue in ("self", "listener"))
        return 1 + 0.6 * (own + 0.5) / (own + other + 1)

    def _with_neighbours(self, scores: Scores) -> Scores:
        spread = scores.copy()
        for distance, share in _NEIGHBOURS.items():
            later, earlier = slice(abs(distance), None), slice(None, -abs(distance))
            source, target = (earlier, later) if distance > 0 else (later, earlier)
            spread[target] += share * scores[source] * (self._days[source] == self._days[target])
        return spread


def _scaled(scores: Scores) -> Scores:
    return scores / (float(scores.max()) or 1)
