"""A policy's own reasons to compact before the budget demands it."""

from compactlab.engine.job import Job
from compactlab.engine.state import Memory

REST_ROUNDS = 2
"""No trigger but the budget fires again within this many rounds of a compaction."""
_TOPIC_ROUNDS = 3
_NEW_TOPIC_SHARE = 0.125
# A shorter question, such as "and the price?", goes on with the topic whatever its words.
_LEAST_WORDS = 3


def optional_trigger(job: Job, memory: Memory, tokens: int) -> str | None:
    """`tokens` is the context's history part as it stands."""
    policy, roles = job.policy, job.history.roles[memory.seen :]
    rounds = roles.count("user")
    if policy.trigger_tokens is not None and tokens > policy.trigger_tokens:
        # An agent's steps count as rounds here, or this would never fire inside a long turn.
        rested = not memory.seen or roles.count("assistant") >= REST_ROUNDS
        return f"the history passed {policy.trigger_tokens:,} tokens" if rested else None
    if memory.seen and rounds < REST_ROUNDS:
        return None
    if policy.trigger_rounds is not None and rounds >= policy.trigger_rounds:
        return f"{rounds} rounds went by"
    if policy.trigger_corrections is not None and _corrections(job, memory.seen) >= policy.trigger_corrections:
        return "the user made repeated corrections"
    if policy.trigger_topic_change and rounds > _TOPIC_ROUNDS and _is_new_topic(job):
        return "the topic changed"
    return None


def _corrections(job: Job, since: int) -> int:
    said = (message.text for message in job.history.between(since, len(job.history)) if message.role == "user")
    return sum(any("change" in passage.cues for passage in job.caches.reader.read(text).items) for text in said)


def _is_new_topic(job: Job) -> bool:
    history, read = job.history, job.caches.reader.read
    question = read(history.question).items
    asked = {term for passage in question for term in passage.terms}
    if len(asked) < _LEAST_WORDS or any(passage.cues & {"leans", "asks_again"} for passage in question):
        return False
    start = history.pending
    for _ in range(_TOPIC_ROUNDS):
        start = history.turn_before(start)
    before = {term for message in history.between(start, history.pending) for term in read(message.text).terms}
    return len(asked & before) <= len(asked) * _NEW_TOPIC_SHARE
