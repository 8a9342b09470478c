"""When `build` compacts."""

from compactlab.engine.facts.clauses import PROSE
from compactlab.engine.facts.cues import Cue
from compactlab.engine.frame import Frame
from compactlab.engine.words import stems_of

# No trigger but the budget fires again within this many rounds of a compaction.
REST_ROUNDS = 2
_TOPIC_ROUNDS = 3
# A shorter question, such as "and the price?", goes on with the topic whatever its words.
_TOPIC_WORDS = 3


def optional_trigger(frame: Frame, load: int) -> str | None:
    """The policy's own reason to compact now, if any. `load` is the context's history tokens as it stands."""
    policy = frame.policy
    since = frame.memory.seen if frame.memory else 0
    rounds = rounds_since(frame)
    if frame.memory and rounds < REST_ROUNDS:
        return None
    if policy.trigger_tokens is not None and load > policy.trigger_tokens:
        return f"the history passed {policy.trigger_tokens:,} tokens"
    if policy.trigger_rounds is not None and rounds >= policy.trigger_rounds:
        return f"{rounds} rounds went by"
    if policy.trigger_corrections is not None and _corrections(frame, since) >= policy.trigger_corrections:
        return "the user made repeated corrections"
    if policy.trigger_topic_change and rounds > _TOPIC_ROUNDS and _new_topic(frame):
        return "the topic changed"
    return None


def rounds_since(frame: Frame) -> int:
    """Since the last compaction, or the start."""
    return frame.history.roles[frame.memory.seen if frame.memory else 0 :].count("user")


def _corrections(frame: Frame, since: int) -> int:
    return sum(
        message.role == "user" and any(clause.cues & Cue.CHANGE for clause in PROSE[message.text])
        for message in frame.history.between(since, len(frame.history))
    )


def _new_topic(frame: Frame) -> bool:
    history = frame.history
    asked = set(stems_of(frame.pending[0].text)) if frame.pending else set()
    start = history.pending
    for _ in range(_TOPIC_ROUNDS):
        start = max(history.turn_before(start), 0)
    before = {stem for message in history.between(start, history.pending) for stem in stems_of(message.text)}
    return len(asked) >= _TOPIC_WORDS and len(asked & before) <= len(asked) // 8
