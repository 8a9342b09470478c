"""How much each old message is worth, for each of its tokens, to the current question."""

from collections.abc import Sequence

import numpy as np

from compactlab.caching import SharedCache, TextCache
from compactlab.engine.facts.clauses import PROSE
from compactlab.engine.frame import Frame
from compactlab.engine.messages import Message
from compactlab.engine.patterns import lazy_re
from compactlab.engine.recall.dates import day_number, days_asked
from compactlab.engine.recall.lexical import TERMS, Index, Scores
from compactlab.engine.recall.vectors import similarities
from compactlab.engine.steps import Steps
from compactlab.engine.words import STEMS, has_han, stems_of
from compactlab.models.calls import ModelError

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
# A question with fewer content words, such as "and the second one?", leans on the turn before it.
_SELF_CONTAINED = 2
_ABOUT_SELF = lazy_re(r"(?i)\b(?:i|my|me|we|our)\b|我")
_ABOUT_LISTENER = lazy_re(r"(?i)\byour?\b|[你您]")
_ASKS_WHAT_WAS_SAID = lazy_re(
    r"(?i)\byou(?:['’]ve| have| had)? (?:\w+ed|said|told|gave|wrote|made)\b|\bdid you\b"
    r"|[你您][^，。？]{0,4}(?:说|推荐|提到|给|写|建议)"
)


class _Archive:
    """What is known of the old messages before any question."""

    def __init__(self, messages: Sequence[Message]) -> None:
        self.texts = [message.full_text for message in messages]
        self.index = Index(self.texts, map(_terms, messages))
        days = [message.day for message in messages]
        numbers = {day: day_number(day) for day in set(days)}
        self.days = np.array([numbers[day] for day in days])
        self.speakers = np.array([message.name if message.role != "tool" else "" for message in messages])
        self.names = {name: set(stems_of(name)) for name in set(self.speakers.tolist()) if name}
        self.from_user = np.array([message.role == "user" for message in messages])
        self.worth = (self.index.lengths + 6) ** -_LENGTH_PENALTY


def _terms(message: Message) -> Sequence[str]:
    chinese_prose = message.role != "tool" and not (message.calls or message.attachments) and has_han(message.text)
    return _CHINESE_TERMS[message.text] if chinese_prose else TERMS[message.full_text]


def _chinese_terms(text: str) -> Sequence[str]:
    """Dividing Chinese into words is slow, and the summary has done it already for all but the values."""
    terms: list[str] = []
    for clause in PROSE[text]:
        terms += map(STEMS.__getitem__, clause.words)
        for kind, value in clause.values:
            if kind != "name":
                terms += TERMS[value]
    return tuple(terms)


_CHINESE_TERMS = TextCache(_chinese_terms)
_archives: SharedCache[str, _Archive] = SharedCache(200_000, lambda archive: len(archive.texts) + 50)


def rank(frame: Frame, stop: int) -> Steps[tuple[Scores, tuple[str, ...]]]:
    """A score for each of the first `stop` messages, and any warnings."""
    history, asking = frame.history, frame.pending[0]
    archive = _archives.get(history.digest(stop), lambda: _Archive(history.between(0, stop)))
    terms = dict.fromkeys(stems_of(asking.text), 1.0)
    if len(terms) < _SELF_CONTAINED:
        before = history.between(history.turn_before(history.pending), history.pending)
        terms = {stem: 0.3 for message in before if message.role != "tool" for stem in stems_of(message.text)} | terms
    named = [name for name, stems in archive.names.items() if stems and stems <= terms.keys()]
    scores = np.zeros(stop)
    # A long message usually ends on its question.
    for term in list(terms)[-_MOST_TERMS:]:
        if not any(term in archive.names[name] for name in named):
            scores += terms[term] * archive.index.loose_scores(term)
    scores = _scaled(scores)
    warnings: tuple[str, ...] = ()
    if frame.policy.embedding:
        try:
            cosines = yield from similarities(frame.policy.embedding, asking.text, archive.texts)
            scores += _VECTOR_SHARE * _scaled(np.maximum(cosines - np.median(cosines), 0)) ** 2
        except ModelError as error:
            warnings = (f"The embedding model failed, so recall used words alone. {error}",)
    scores = _scaled(_with_neighbours(scores, archive))
    if days := days_asked(asking.text, day_number(asking.day) or int(archive.days.max())):
        then = np.any([(archive.days >= first) & (archive.days <= last) for first, last in days], axis=0)
        scores = np.where(then, (scores + _DATE_SCORE) * _DATE_BOOST, scores)
    if named:
        speaking = np.isin(archive.speakers, named)
        scores = np.where(speaking, (scores + _BACKGROUND) * _SPEAKER_BOOST, scores)
    elif _ABOUT_SELF.search(asking.text) and not _ASKS_WHAT_WAS_SAID.search(asking.text):
        scores = np.where(archive.from_user, scores * _SPEAKER_BOOST, scores)
    return _favouring_statements(scores * archive.worth, archive), warnings


def _scaled(scores: Scores) -> Scores:
    return scores / (float(scores.max()) or 1)


def _with_neighbours(scores: Scores, archive: _Archive) -> Scores:
    spread = scores.copy()
    for distance, share in _NEIGHBOURS.items():
        later, earlier = slice(abs(distance), None), slice(None, -abs(distance))
        source, target = (earlier, later) if distance > 0 else (later, earlier)
        spread[target] += share * scores[source] * (archive.days[source] == archive.days[target])
    return spread


def _favouring_statements(scores: Scores, archive: _Archive) -> Scores:
    """Among the best, those where speakers tell of themselves come before those that only respond to the other."""
    for position in np.argsort(-scores)[:150]:
        text = archive.texts[position][:600]
        own, other = len(_ABOUT_SELF.findall(text)), len(_ABOUT_LISTENER.findall(text))
        scores[position] *= 1 + 0.6 * (own + 0.5) / (own + other + 1)
    return scores
