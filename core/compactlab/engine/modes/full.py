"""Everything, as the control."""

from compactlab.engine.context import Outcome
from compactlab.engine.frame import Frame, Layout


def plan(frame: Frame) -> Layout:
    turns = list(frame.turns_back(whole=True))[::-1]
    return Layout(Outcome("skipped", "This mode sends the whole history."), turns, state=frame.state, bounded=False)
