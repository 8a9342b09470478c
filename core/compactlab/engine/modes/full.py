"""Everything, as the control."""

from compactlab.engine.context import Outcome
from compactlab.engine.job import Job, Plan
from compactlab.engine.state import Memory


def plan(job: Job) -> Plan:
    memory = (job.remembered() if job.state and job.state.get("version") != 1 else None) or Memory()
    return Plan(Outcome("skipped", "This mode sends the whole history."), memory, job.state)
