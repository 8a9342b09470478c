"""The question alone."""

from compactlab.engine.frame import Frame, Layout
from compactlab.engine.modes.dropping import keeping


def plan(frame: Frame) -> Layout:
    return keeping(frame, [])
