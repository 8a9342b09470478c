"""A rolling summary and the recent turns."""

from compactlab.engine.frame import Frame, Layout
from compactlab.engine.steps import Steps
from compactlab.engine.summary.rolling import roll


def plan(frame: Frame) -> Steps[Layout]:
    return roll(frame, recalls=False)
