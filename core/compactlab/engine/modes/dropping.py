"""What the modes that only leave turns out have in common. They choose when the user speaks, and then hold."""

from collections.abc import Collection
from dataclasses import replace

from compactlab.engine.context import Outcome
from compactlab.engine.job import Job, Plan
from compactlab.engine.state import Memory
from compactlab.engine.steps import Steps
from compactlab.engine.summary.compacting import compact
from compactlab.engine.summary.rolling import standing
from compactlab.models.calls import ChatMessage

# Shares of the room: the most for system messages of dropped turns, and the least for a part of an agent's turn.
_NOTES = 0.25
_PART_OF_A_TURN = 0.25


def room_for_turns(job: Job, says_left_out: bool = False) -> int:
    """What finished turns may take when the user has just spoken."""
    return job.room_beside(job.asked_tokens) - job.meter.messages(_notices(job, job.history.pending, says_left_out))


def newest_turns(job: Job, room: int, earliest: int = 0) -> int:
    """Where the newest turns that fit begin. An agent's turn that is too long may be among them, to be shortened."""
    history, start, left = job.history, job.history.pending, room
    while start > earliest:
        turn = history.turn_before(start)
        if (tokens := job.tokens(turn, start, most=left)) > left:
            return turn if "tool" in history.roles[turn:start] and left >= room * _PART_OF_A_TURN else start
        start, left = turn, left - tokens
    return start


def keeping(job: Job, start: int, skipped: Collection[int] = (), says_left_out: bool = False) -> Steps[Plan]:
    """The messages from `start` on, but for `skipped`. Where the turn in progress outgrows the budget, it compacts."""
    history, stored = job.history, job.remembered(start) if job.state else None
    memory = stored or Memory(covered=start, summarized_from=start)
    state, outcome = job.state, Outcome("skipped", "")
    if start or skipped or stored or job.load(memory, job.room) > job.room:
        reserve = job.meter.messages(_notices(job, history.pending, says_left_out))
        room = job.room - reserve if reserve <= job.room else job.room
        spared = sum(job.tokens(at, at + 1) for at in skipped if at >= memory.covered)
        if job.load(memory, room + spared) > room + spared:
            memory, outcome = yield from compact(job, memory, room, "the history passed its budget")
            state = job.stored(memory, start)
    skipped = {at for at in skipped if at >= memory.covered}
    dropped = (
        memory.summarized_from if memory.summary or memory.record else memory.covered - len(memory.pinned)
    ) + len(skipped)
    notices = _notices(job, memory.summarized_from, says_left_out) if dropped else []
    if job.meter.messages(notices) > job.room:
        notices = []
    if dropped:
        outcome = Outcome("compacted", f"Left out {dropped:,} of {len(history):,} messages. {outcome.reason}".strip())
    elif outcome.status == "skipped":
        outcome = Outcome(
            "skipped", "The context fits its budget." + standing(memory) if stored else "The whole history fits."
        )
    if job.manual:
        outcome = replace(outcome, reason=f"{outcome.reason} This mode writes no summary.")
    return Plan(outcome, memory, state, skipped, notices, slides=bool(dropped or stored))


def _notices(job: Job, stop: int, says_left_out: bool) -> list[ChatMessage]:
    """A system message is a rule, and does not slide out with its turn."""
    history, room = job.history, job.budget.history // 2 * _NOTES
    notices: list[ChatMessage] = []
    for at in reversed(range(stop)) if "system" in history.has else ():
        if history.roles[at] == "system" and (room := room - job.tokens(at, at + 1)) >= 0:
            notices[:0] = [message for message, _ in job.block(range(at, at + 1), {})]
    return [*notices, {"role": "user", "content": job.labels.left_out}] if says_left_out or notices else []
