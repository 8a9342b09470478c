"""A rolling summary and the recent turns."""

from compactlab.engine.job import Job, Plan
from compactlab.engine.steps import Steps
from compactlab.engine.summary.rolling import roll


def plan(job: Job) -> Steps[Plan]:
    return roll(job)
