"""A rolling summary, the recent turns, and the old turns that bear on the current question."""

from dataclasses import replace

from compactlab.engine.job import Job, Plan
from compactlab.engine.state import Memory
from compactlab.engine.steps import Steps
from compactlab.engine.summary.rolling import roll, usable_memory
from compactlab.engine.summary.triggers import REST_ROUNDS

# A compaction is due once recent turns leave recall less than this share of what it had after the last one.
_LEAST_RECALL = 0.75
# Where tools are in use, this share of the free room is left for the steps of the turn.
_LEFT_FOR_STEPS = 0.5


def plan(job: Job) -> Steps[Plan]:
    if job.policy.recall_tokens == 0:
        return (yield from roll(job))
    history, before = job.history, usable_memory(job) or Memory()
    room = _room(job, before)
    rested = not history.newest and history.roles[before.seen :].count("user") >= REST_ROUNDS
    due = "recent turns were crowding out recall" if rested and room < before.recall_room * _LEAST_RECALL else ""
    chosen = yield from roll(job, True, due, reserved=room if history.newest else 0)
    if chosen.outcome.status == "compacted":
        room = _share(job, job.room - job.load(chosen.memory))
        memory = replace(chosen.memory, recall_room=room)
        chosen = replace(chosen, memory=memory, state=job.stored(memory))
    elif chosen.memory is not before and chosen.memory.seen == len(history) != before.seen:
        memory = replace(chosen.memory, recall_room=room)
        chosen = replace(chosen, memory=memory, state=job.stored(memory))
    stop = min(chosen.memory.covered, history.pending)
    if not (stop and room > 0 and history.question.strip() and chosen.outcome.status != "failed"):
        return replace(chosen, slides=bool(stop))
    # Recall needs numpy, which takes as long to import as the rest of the engine.
    from compactlab.engine.recall.recalling import recall

    quotes, recalled, warnings = yield from recall(job, stop, room, chosen.memory.summary)
    outcome = replace(chosen.outcome, warnings=chosen.outcome.warnings + warnings)
    return replace(chosen, quotes=quotes, recalled=recalled, outcome=outcome, slides=True)


def _room(job: Job, memory: Memory) -> int:
    """For recall. It stays what it was when the user spoke, or at the last compaction since, so the quotes do too."""
    history = job.history
    if not min(memory.covered, history.pending):
        return 0
    if memory.seen >= history.asked.stop and history.newest:
        return memory.recall_room
    steps = job.tokens(history.asked.stop, history.newest.start, memory)
    return _share(job, job.room_beside(job.asked_tokens) - job.load(memory) + steps)


def _share(job: Job, free: int) -> int:
    free = int(free * (1 - _LEFT_FOR_STEPS)) if job.uses_tools else free
    return max(min(free, job.policy.recall_tokens or free), 0)
