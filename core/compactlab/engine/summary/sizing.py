"""Where the cut falls, and how much room everything gets."""

from dataclasses import dataclass
from itertools import islice
from statistics import median

from compactlab.engine.job import Job
from compactlab.engine.state import Memory

# In a chat, a compaction leaves room for this many typical rounds, within this share of the past's room.
_ROUNDS_AHEAD = 2.8
_MOST_HEADROOM = 0.5
# An agent's steps come fast and unevenly, and each compaction is paid for at the full price. So it frees these shares.
_HEADROOM_FOR_STEPS = 0.68
_HEADROOM_AFTER_SHRINKING = 0.5
_REQUESTS_SAMPLED = 24
# A tool result among this many last messages shows an agent at work.
_AT_WORK = 4
# A longer question is passing: it is the past by the next turn.
_USUAL_QUESTION = 0.25
# Headroom gives way before the summary falls below this share of the budget.
_LEAST_SUMMARY = 0.22


@dataclass(frozen=True)
class Sizing:
    target: int
    """What the past should take after a compaction."""
    tolerable: int
    """What it may take where shrinking old results is to be enough."""
    recent: int
    """Where the messages that stay word for word begin."""
    growth: int
    """What a typical round or step adds."""
    crowded: bool
    """Whether the budget kept fewer of them than `keep_recent` asks for."""


def size(job: Job, memory: Memory, room: int, recalls: bool) -> Sizing:
    history, policy = job.history, job.policy
    budget = (
        min(job.budget.history, policy.trigger_tokens or job.budget.history)
        if policy.summarizes
        else job.budget.history
    )
    staying = job.asked_tokens if history.newest else min(job.asked_tokens, int(budget * _USUAL_QUESTION))
    next_room = max(budget - staying, budget // 2)
    growth, most = _typical_growth(job, budget), next_room * _MOST_HEADROOM
    # Beside recall, whose quotes give way to each new round, room for less than two would only be wasted.
    headroom = 0 if recalls and 2 * growth > most else min(_ROUNDS_AHEAD * growth, most)
    at_work = not recalls and "tool" in history.roles[-_AT_WORK:]
    target = min(room, int(next_room - (next_room * _HEADROOM_FOR_STEPS if at_work else headroom)))
    tolerable = min(room, int(next_room * (1 - _HEADROOM_AFTER_SHRINKING)))
    wanted = _wanted_cut(job, memory)
    # The input counts as a recent message, but a long one does not push out the reply that it answers.
    allowance = min(max(budget // 2 - job.input_tokens, room // 3), room - job.text_wrapper_tokens)
    if policy.summary_tokens is not None and policy.summarizes:
        older = policy.summary_tokens + job.text_wrapper_tokens
    else:
        older = job.tokens(0, wanted, most=target) + job.text_wrapper_tokens if policy.summarizes else target
    recent = _fitting_cut(job, memory, wanted, max(allowance, target - older))
    return Sizing(target, max(target, tolerable), recent, int(growth), recent > wanted and policy.summarizes)


def summary_room(job: Job, sizing: Sizing, room: int, kept: int) -> int:
    """For the summary with its wrapper, when the messages after the cut take `kept` tokens."""
    least = job.policy.summary_tokens if job.policy.summarizes else None
    least = int(job.budget.history * _LEAST_SUMMARY) if least is None else least + job.text_wrapper_tokens
    return min(max(sizing.target - kept, least), room - kept)


def _wanted_cut(job: Job, memory: Memory) -> int:
    """`keep_recent` messages from the end, or the start of the next turn if that parts no step from its turn."""
    history = job.history
    wanted = max(len(history) - job.policy.keep_recent if job.policy.summarizes else 0, memory.covered + 1)
    if wanted >= history.past_stop:
        return history.past_stop
    turn = history.turn_from(wanted)
    if wanted <= turn < history.pending and "tool" not in history.roles[wanted:turn]:
        return turn
    return (
        history.block_before(wanted + 1) if wanted - 1 > memory.covered and history.roles[wanted] == "tool" else wanted
    )


def _fitting_cut(job: Job, memory: Memory, wanted: int, allowance: int) -> int:
    history = job.history
    cut, fresh = history.past_stop, Memory(seen=len(history), shortened=memory.shortened)
    for block in history.blocks_back(0, cut):
        if block.start < wanted:
            break
        if block.start not in history.asked:
            allowance -= job.tokens(block.start, block.stop, fresh, allowance)
        if allowance < 0:
            break
        cut = block.start
    # A cut between the user's message and their first step leaves nothing out that one before it does not.
    return history.pending if history.pending <= cut <= history.asked.stop else cut


def _typical_growth(job: Job, budget: int) -> float:
    """How much the history has lately grown from one request to the next."""
    history, tokens = job.history, 0
    sizes: list[int] = []
    for block in islice(history.blocks_back(0, len(history)), 4 * _REQUESTS_SAMPLED):
        tokens += min(job.tokens(block.start, block.stop, most=budget), budget)
        if history.roles[block.start] == "assistant":
            sizes, tokens = [*sizes, tokens], 0
        if len(sizes) == _REQUESTS_SAMPLED:
            break
    return (median(sizes) + sum(sizes) / len(sizes)) / 2 if sizes else 0
