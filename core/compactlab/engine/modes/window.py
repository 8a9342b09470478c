"""The newest turns that fit the budget."""

from collections import deque

from compactlab.engine.facts.clauses import PROSE
from compactlab.engine.facts.cues import Cue
from compactlab.engine.frame import Frame, Layout, Turn
from compactlab.engine.modes.dropping import keeping, room_for_turns

_FACT_CUES = Cue.PREFERENCE | Cue.PROMISE | Cue.DONE | Cue.CHANGE | Cue.REFUSAL


def plan(frame: Frame) -> Layout:
    if frame.fits_whole:
        return keeping(frame, list(frame.turns_back())[::-1])
    notice = frame.meter.text(frame.wording.left_out) + 1
    room = room_for_turns(frame) - notice
    if frame.policy.eviction == "oldest" and not frame.policy.evict_share:
        return keeping(frame, frame.turns_within(room), says_left_out=True)
    return keeping(frame, _replayed(frame, room, frame.budget.history - notice), says_left_out=True)


def _replayed(frame: Frame, room: int, budget: int) -> list[Turn]:
    """Evicts as each earlier turn would have, so that cuts fall in the same places every time with no state."""
    window = _Window(frame)
    for turn in reversed(list(frame.turns_back())):
        window.make_room(budget - (frame.meter.message(turn.wire[0]) if turn.wire else 0), budget)
        window.add(turn)
    window.make_room(room, budget)
    return window.turns()


class _Window:
    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._tokens = 0
        # In the order of eviction.
        self._small_talk: deque[Turn] = deque()
        self._older: deque[Turn] = deque()
        self._floor: deque[Turn] = deque()

    def add(self, turn: Turn) -> None:
        self._tokens += turn.tokens
        self._floor.append(turn)
        if len(self._floor) > self._frame.policy.min_rounds:
            leaving = self._floor.popleft()
            idle = self._frame.policy.eviction == "priority" and self._is_small_talk(leaving)
            (self._small_talk if idle else self._older).append(leaving)

    def make_room(self, room: int, budget: int) -> None:
        if self._tokens <= room:
            return
        low_mark = room - self._frame.policy.evict_share * budget
        for turns, limit in ((self._small_talk, low_mark), (self._older, low_mark), (self._floor, room)):
            while turns and self._tokens > limit:
                self._tokens -= turns.popleft().tokens

    def turns(self) -> list[Turn]:
        return sorted([*self._small_talk, *self._older, *self._floor], key=lambda turn: turn.start)

    def _is_small_talk(self, turn: Turn) -> bool:
        return not any(
            message.calls
            or message.attachments
            or any(clause.values or clause.cues & _FACT_CUES for clause in PROSE[message.text])
            for message in self._frame.history.between(turn.start, turn.stop)
        )
