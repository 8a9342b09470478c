"""The ways of building a context. A mode is a function from a job to a plan, and yields any calls to a model."""

from collections.abc import Callable

from compactlab.engine.job import Job, Plan
from compactlab.engine.modes import full, hybrid, last_n, single_turn, summary, window
from compactlab.engine.policy import Mode
from compactlab.engine.steps import Steps

PLANNERS: dict[Mode, Callable[[Job], Plan | Steps[Plan]]] = {
    "single_turn": single_turn.plan,
    "last_n": last_n.plan,
    "window": window.plan,
    "summary": summary.plan,
    "hybrid": hybrid.plan,
    "full": full.plan,
}
