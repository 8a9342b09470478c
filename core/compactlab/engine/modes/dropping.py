"""What the modes that only leave turns out have in common."""

from dataclasses import replace

from compactlab.engine.context import Outcome
from compactlab.engine.frame import Frame, Layout, Turn


def room_for_turns(frame: Frame) -> int:
    """The pending turn goes whole if it can; these modes have nothing better to spend its tokens on."""
    budget = frame.budget.history
    return budget - (frame.pending_whole if frame.pending_whole <= budget else frame.pending_tokens)


def keeping(frame: Frame, turns: list[Turn], says_left_out: bool = False) -> Layout:
    dropped = frame.history.pending - sum(turn.stop - turn.start for turn in turns)
    if dropped:
        outcome = Outcome("compacted", f"Left out {dropped:,} of {len(frame.history):,} messages.")
    elif frame.fits_whole:
        outcome = Outcome("skipped", "The whole history fits.")
    else:
        outcome = Outcome("compacted", "Every message is kept, with oversized tool results condensed.")
    if frame.manual:
        outcome = replace(outcome, reason=f"{outcome.reason} This mode writes no summary.")
    return Layout(outcome, turns, state=frame.state, says_left_out=says_left_out and dropped > 0)
