"""One compaction, in any mode. Old results shrink first, and only then does the cut move."""

from dataclasses import replace
from typing import NamedTuple

from compactlab.engine.context import Outcome, SummaryCall
from compactlab.engine.job import Job
from compactlab.engine.state import BUILTIN, Memory
from compactlab.engine.steps import Steps
from compactlab.engine.summary.builtin import Quoter
from compactlab.engine.summary.old_results import with_shorter_results
from compactlab.engine.summary.sizing import Sizing, size, summary_room
from compactlab.engine.summary.writing import Assignment, write_summary
from compactlab.engine.tokens import MESSAGE_OVERHEAD
from compactlab.errors import CompactlabError
from compactlab.text import counted

# In tokens. With a small budget, rules and identifiers come before the room for all but the next two rounds.
_LEAST_FOR_CLAIMS, _ENOUGH_FOR_CLAIMS = 200, 400


class Compaction(NamedTuple):
    memory: Memory
    outcome: Outcome


def compact(
    job: Job, memory: Memory, room: int, cause: str, forced: bool = False, recalls: bool = False
) -> Steps[Compaction]:
    """Brings the past well within `room`. With `forced` it summarizes even where shorter results would do."""
    history, sizing = job.history, size(job, memory, room, recalls)
    because = f", because {cause}" if cause else ""
    if not forced and (lighter := with_shorter_results(job, memory, sizing, room)):
        count = counted(len(lighter.shortened) - len(memory.shortened), "old tool result")
        return Compaction(
            replace(lighter, budget=job.budget.history), Outcome("compacted", f"Shortened {count}{because}.")
        )
    calls: list[SummaryCall] = []
    try:
        after = _cut_at(job, memory, max(sizing.recent, memory.covered))
        task = _assignment(job, after, sizing, room, recalls)
        if job.policy.summarizes and job.policy.required_fields:
            # Required fields come before recent messages.
            needed = Quoter(job, task.start, task.cut, task.pinned).least_tokens
            if needed > task.most and (job.policy.summary_tokens or needed) >= needed:
                after = _cut_at(job, memory, history.past_stop)
                task = _assignment(job, after, sizing, room, recalls)
        written = yield from write_summary(job, memory, task, calls)
    except CompactlabError as error:
        return Compaction(memory, Outcome("failed", str(error), tuple(calls)))
    after = replace(after, summary=written.summary, record=written.record, written_by=written.by)
    old, kept = after.covered - len(after.pinned), len(history) - after.covered + len(after.pinned)
    if written.summary or written.record:
        writer = "the built-in summarizer" if written.by == BUILTIN else written.by
        reason = (
            f"Summarized {counted(old - after.summarized_from, 'message')} with {writer} and kept {kept:,}{because}."
        )
    else:
        reason = f"Left out {counted(old, 'message')} with no summary and kept {kept:,}{because}."
    if sizing.crowded:
        reason += " More recent messages would have crowded the budget."
    outcome = Outcome("compacted", reason, tuple(calls), written.restored, written.invented, written.warnings)
    return Compaction(after, replace(outcome, crowded=sizing.crowded))


def _cut_at(job: Job, memory: Memory, cut: int) -> Memory:
    """The memory with its new cut, and no summary yet."""
    history = job.history
    start = 0
    if not job.policy.summarizes:
        # These modes summarize nothing but the steps of a turn that they keep in part.
        at_turn = cut == history.pending or history.roles[cut] == "user"
        start = cut if at_turn else min(history.turn_before(cut), history.pending)
    return Memory(
        covered=cut,
        seen=len(history),
        summarized_from=start,
        pinned=history.asked if cut > history.pending else range(0),
        shortened={at: text for at, text in memory.shortened.items() if at >= cut},
        budget=job.budget.history,
    )


def _assignment(job: Job, after: Memory, sizing: Sizing, room: int, recalls: bool) -> Assignment:
    kept, wrapper = job.past_tokens(after), 0
    if not after.pinned or after.summarized_from < after.pinned.start:
        wrapper += job.text_wrapper_tokens
    if after.pinned:
        wrapper += 2 * MESSAGE_OVERHEAD + job.meter.text(job.labels.go_on)
    most = room - kept - wrapper
    if job.policy.summarizes:
        most = min(most, job.policy.summary_tokens or most)
    tokens = min(summary_room(job, sizing, room, kept) - wrapper, most)
    if recalls and job.policy.recall_tokens and job.policy.summary_tokens is None:
        tokens = max(tokens - job.policy.recall_tokens, tokens // 4)
    firm = min(most, max(min(_ENOUGH_FOR_CLAIMS, most - 2 * sizing.growth), _LEAST_FOR_CLAIMS))
    return Assignment(after.summarized_from, after.covered, after.pinned, tokens, most, firm, recalls)
