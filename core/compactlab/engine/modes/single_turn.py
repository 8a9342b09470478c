"""The question alone."""

from compactlab.engine.job import Job, Plan
from compactlab.engine.modes.dropping import keeping
from compactlab.engine.steps import Steps


def plan(job: Job) -> Steps[Plan]:
    return keeping(job, job.history.pending)
