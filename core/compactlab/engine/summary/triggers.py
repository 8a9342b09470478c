"""When `build` compacts."""

from compactlab.engine.facts.clauses import PROSE
from compactlab.engine.facts.cues import Cue
from compactlab.engine.frame import Frame
from compactlab.engine.topics import shared_with_last

# No trigger but the budget fires again within this many rounds of a compaction.
REST_ROUNDS = 2
_TOPIC_ROUNDS = 3
_NEW_TOPIC_SHARE = 0.125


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
    if (
        policy.trigger_topic_change
        and rounds > _TOPIC_ROUNDS
        and shared_with_last(frame.history, _TOPIC_ROUNDS) <= _NEW_TOPIC_SHARE
    ):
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
