"""Whether the pending question goes on from the last turns or starts a new topic."""

from compactlab.engine.history import History
from compactlab.engine.patterns import lazy_re
from compactlab.engine.words import stems_of

# A shorter question, such as "and the price?", goes on with the topic whatever its words.
_LEAST_WORDS = 3
_POINTS_BACK = lazy_re(
    r"(?i)\b(?:it|them|those|these|above|your|again|instead|shorter|longer|more|(?:last|second|third) one"
    r"|(?:that|this)(?=\W*$|[,.?!]| (?:is|was|one|in|into|to|for|as|a|an|with|mean|work)\b))\b|它|这|那"
    r"|上面|刚才|再|继续|你的"
)


def shared_with_last(history: History, rounds: int) -> float:
    """The share of the question's content words that the last rounds hold. 1 if it cannot stand without them."""
    question = history[history.pending].text if history.pending < len(history) else ""
    asked = set(stems_of(question))
    if len(asked) < _LEAST_WORDS or _POINTS_BACK.search(question):
        return 1.0
    start = history.pending
    for _ in range(rounds):
        start = max(history.turn_before(start), 0)
    before = {stem for message in history.between(start, history.pending) for stem in stems_of(message.text)}
    return len(asked & before) / len(asked)
