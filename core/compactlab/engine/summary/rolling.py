"""The rolling summary: deciding whether to compact, and what the context is either way."""

from dataclasses import replace

from compactlab.engine.context import Outcome, Status, SummaryCall
from compactlab.engine.frame import Frame, Layout, Turn
from compactlab.engine.state import Memory
from compactlab.engine.steps import Steps
from compactlab.engine.summary.outdated import as_of_now
from compactlab.engine.summary.sizing import size, wrapper_tokens
from compactlab.engine.summary.triggers import REST_ROUNDS, optional_trigger, rounds_since
from compactlab.engine.summary.writing import BUILTIN, shorter_summary, write_summary
from compactlab.errors import CompactlabError

# With recall, a compaction is due once recent turns leave it less than this share of what the summary leaves.
_LEAST_RECALL = 0.35
# The share of itself that a summary keeps when it lends its room.
_LEAST_SUMMARY = 0.5


def roll(frame: Frame, recalls: bool) -> Steps[Layout]:
    memory, history, covered = frame.memory, frame.history, frame.covered
    base = frame.meter.messages(frame.summary_wire(memory.summary)) if memory and covered else frame.opening_tokens
    turns = frame.turns_within(frame.budget.history - base - frame.pending_tokens, covered)
    load = base + sum(turn.tokens for turn in turns) + frame.pending_tokens
    over = frame.first_kept(turns) > covered or load > frame.budget.history

    def unchanged(reason: str) -> Layout:
        return _layout(frame, memory, turns, "skipped", reason)

    if covered >= history.pending:
        return unchanged("Nothing new to summarize." if memory else "Not enough to compact: no turn is finished yet.")
    if over and not frame.manual and frame.pending_tokens + wrapper_tokens(frame) >= frame.budget.history:
        # A summary could not be sent now, so none is paid for, and the next turn still has its recent messages.
        reason = "The pending turn takes the whole budget, so the history is left out this time."
        return Layout(Outcome("compacted", reason, warnings=(reason,)), state=frame.state if memory else None)
    if over and memory and not frame.manual and (resting := _turns_while_resting(frame, memory, base)):
        return _layout(
            frame, memory, resting, "skipped", "It was compacted a turn ago, so the summary is shortened for now."
        )
    if not over:
        if (said := _text_messages(frame)) < frame.policy.min_messages:
            return unchanged(f"Not enough to compact: {said} of the {frame.policy.min_messages} messages needed.")
        if frame.manual and memory and memory.seen == len(history):
            return unchanged("Nothing new since the last compaction.")
    trigger = "asked" if frame.manual else "the history passed its budget" if over else optional_trigger(frame, load)
    if trigger is None and recalls and memory and _crowds_recall(frame, memory, base, load):
        trigger = "recent turns were crowding out recall"
    if trigger is None:
        return unchanged("The context fits its budget.")
    layout = yield from _compact(frame, recalls, trigger)
    after = frame.meter.messages(frame.summary_wire(layout.summary)) + sum(turn.tokens for turn in layout.turns)
    if over or layout.outcome.status != "compacted" or after + frame.pending_tokens < load:
        return layout
    if frame.manual:
        note = "The result is no smaller than what it replaces."
        outcome = layout.outcome
        return replace(
            layout, outcome=replace(outcome, reason=f"{outcome.reason} {note}", warnings=(*outcome.warnings, note))
        )
    declined = unchanged("A summary would be no smaller than what it replaces.")
    # Remembering the attempt keeps the trigger from paying for it again on the next turn.
    tried = replace(memory or Memory("", 0, history.digest(0), 0, ""), seen=len(history))
    return replace(declined, state=tried.to_state(), outcome=replace(declined.outcome, calls=layout.outcome.calls))


def _compact(frame: Frame, recalls: bool, trigger: str) -> Steps[Layout]:
    history = frame.history
    calls: list[SummaryCall] = []
    try:
        sizing = size(frame, recalls)
        written = yield from write_summary(frame, sizing.cut, sizing.summary_tokens, calls)
    except CompactlabError as error:
        return _failed(frame, str(error), calls)
    if written is None:
        reason = "The budget leaves no room for a summary, so the older messages are left out."
        return Layout(Outcome("compacted", reason, warnings=(reason,)), sizing.recent, state=frame.state)
    memory = Memory(written.text, sizing.cut, history.digest(sizing.cut), len(history), written.by)
    kept = len(history) - sizing.cut
    writer = "the built-in summarizer" if written.by == BUILTIN else written.by
    why = "" if frame.manual else f", because {trigger}"
    reason = f"Summarized {sizing.cut:,} messages with {writer} and kept {kept:,}{why}."
    if sizing.crowded:
        reason += " More recent messages would have crowded the budget."
    layout = _layout(frame, memory, sizing.recent, "compacted", reason)
    outcome = replace(
        layout.outcome,
        calls=tuple(calls),
        restored=written.restored,
        invented=written.invented,
        warnings=written.warnings,
    )
    return replace(layout, outcome=outcome)


def _layout(frame: Frame, memory: Memory | None, turns: list[Turn], status: Status, reason: str) -> Layout:
    if memory is None:
        return Layout(Outcome(status, reason), turns)
    room = frame.budget.history - frame.pending_tokens - wrapper_tokens(frame) - sum(turn.tokens for turn in turns)
    room = min(room, frame.policy.summary_tokens or room)
    summary = as_of_now(frame, memory.covered, memory.summary) if memory.covered else ""
    if frame.meter.text(summary) > room:
        marks = max(frame.meter.text(summary) - frame.meter.text(memory.summary), 0)
        summary = as_of_now(frame, memory.covered, shorter_summary(frame, memory, room - marks))
    return Layout(Outcome(status, reason), turns, summary, memory.covered, memory.to_state())


def _turns_while_resting(frame: Frame, memory: Memory, base: int) -> list[Turn]:
    """The turns since the summary, if the last compaction is too recent for another and they can borrow its room."""
    if not memory.covered or rounds_since(frame) >= REST_ROUNDS:
        return []
    turns = frame.turns_within(frame.budget.history - base * _LEAST_SUMMARY - frame.pending_tokens, memory.covered)
    return turns if frame.first_kept(turns) == memory.covered else []


def _failed(frame: Frame, cause: str, calls: list[SummaryCall]) -> Layout:
    turns = list(frame.turns_back(frame.covered, whole=True))[::-1]
    summary = frame.memory.summary if frame.memory else ""
    return Layout(Outcome("failed", cause, tuple(calls)), turns, summary, frame.covered, frame.state, bounded=False)


def _text_messages(frame: Frame) -> int:
    """Counted no further than the policy's minimum."""
    count = 0
    for position, role in enumerate(frame.history.roles):
        if count >= frame.policy.min_messages:
            break
        count += role in ("user", "assistant") and bool(frame.history[position].text.strip())
    return count


def _crowds_recall(frame: Frame, memory: Memory, base: int, load: int) -> bool:
    wanted = (frame.budget.history - base) * _LEAST_RECALL
    rested = rounds_since(frame) > REST_ROUNDS
    return (
        memory.covered > 0
        and rested
        and frame.budget.history - load < min(wanted, frame.policy.recall_tokens or wanted)
    )
