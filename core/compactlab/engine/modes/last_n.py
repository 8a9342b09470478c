"""The last N messages, from a user turn on, as far as they fit."""

from compactlab.engine.job import Job, Plan
from compactlab.engine.modes.dropping import keeping, newest_turns, room_for_turns
from compactlab.engine.steps import Steps


def plan(job: Job) -> Steps[Plan]:
    earliest = job.history.turn_from(job.history.asked.stop - job.policy.last_n)
    return keeping(job, newest_turns(job, room_for_turns(job), earliest))
