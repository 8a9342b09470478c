"""The newest turns that fit the budget."""

from collections import deque
from itertools import pairwise
from typing import NamedTuple

from compactlab.engine.job import Job, Plan
from compactlab.engine.languages.words import VALUE
from compactlab.engine.modes.dropping import keeping, newest_turns, room_for_turns
from compactlab.engine.steps import Steps

_TELLING_CUES = frozenset({"rule", "need", "change", "done"})


class _Turn(NamedTuple):
    positions: range
    tokens: int


def plan(job: Job) -> Steps[Plan]:
    history, whole_room = job.history, job.room_beside(job.asked_tokens)
    if job.tokens(0, history.pending, most=whole_room) <= whole_room:
        return keeping(job, 0, says_left_out=True)
    room = room_for_turns(job, says_left_out=True)
    start = newest_turns(job, room)
    shortens_steps = job.tokens(start, history.pending, most=room) > room
    if shortens_steps or (job.policy.eviction == "oldest" and not job.policy.evict_share):
        return keeping(job, start, says_left_out=True)
    kept = {position for turn in _replayed(job, room) for position in turn.positions}
    start = min(kept, default=history.pending)
    return keeping(job, start, set(range(start, history.pending)) - kept, says_left_out=True)


def _replayed(job: Job, room: int) -> list[_Turn]:
    """Evicts as each earlier turn would have, so that cuts fall in the same places every time with no state."""
    history, window = job.history, _Window(job)
    notices = job.room_beside(job.asked_tokens) - room
    starts = [0, *(at for at in range(1, history.pending) if history.roles[at] == "user"), history.pending]
    for start, stop in pairwise(starts):
        window.make_room(job.room_beside(job.tokens(start, start + 1, most=job.budget.history)) - notices)
        window.add(_Turn(range(start, stop), job.tokens(start, stop, most=job.budget.history)))
    window.make_room(room)
    return window.turns()


class _Window:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._tokens = 0
        # In the order of eviction.
        self._small_talk: deque[_Turn] = deque()
        self._older: deque[_Turn] = deque()
        self._floor: deque[_Turn] = deque()

    def add(self, turn: _Turn) -> None:
        self._tokens += turn.tokens
        self._floor.append(turn)
        if len(self._floor) > self._job.policy.min_rounds:
            leaving = self._floor.popleft()
            idle = self._job.policy.eviction == "priority" and self._is_small_talk(leaving)
            (self._small_talk if idle else self._older).append(leaving)

    def make_room(self, room: int) -> None:
        if self._tokens <= room:
            return
        low_mark = room - self._job.policy.evict_share * self._job.budget.history
        for turns, limit in ((self._small_talk, low_mark), (self._older, low_mark), (self._floor, room)):
            while turns and self._tokens > limit:
                self._tokens -= turns.popleft().tokens

    def turns(self) -> list[_Turn]:
        return [*self._small_talk, *self._older, *self._floor]

    def _is_small_talk(self, turn: _Turn) -> bool:
        for message in self._job.history.between(turn.positions.start, turn.positions.stop):
            if message.calls or message.attachments or message.role in ("tool", "system"):
                return False
            for passage in self._job.caches.reader.read(message.text).items:
                exact = any(weight >= VALUE or term.isdigit() for term, weight in passage.terms.items())
                if (
                    exact
                    or passage.cues & _TELLING_CUES - {"done"}
                    or ("done" in passage.cues and message.role != "user")
                ):
                    return False
        return True
