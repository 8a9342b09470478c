"""The last N messages, from a user turn on, as far as they fit."""

from compactlab.engine.frame import Frame, Layout
from compactlab.engine.modes.dropping import keeping, room_for_turns


def plan(frame: Frame) -> Layout:
    start = frame.history.turn_from(len(frame.history) - frame.policy.last_n)
    return keeping(frame, frame.turns_within(room_for_turns(frame), start))
