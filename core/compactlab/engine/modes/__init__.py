"""The ways of building a context. Each name in `Mode` is a file here, with a function `plan` from a job to a plan."""

from collections.abc import Callable
from importlib import import_module

from compactlab.engine.job import Job, Plan
from compactlab.engine.policy import MODES, Mode
from compactlab.engine.steps import Steps

PLANNERS: dict[Mode, Callable[[Job], Plan | Steps[Plan]]] = {
    mode: import_module(f"{__name__}.{mode}").plan for mode in MODES
}
