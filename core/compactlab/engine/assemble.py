"""From a mode's layout to a context. The invariants of shape and size are enforced here, for every mode."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from compactlab.engine.budget import knowledge_text
from compactlab.engine.context import Context, Fate, Tokens
from compactlab.engine.frame import Frame, Layout
from compactlab.engine.history import History
from compactlab.engine.wire import joined, prefixed, with_unique_ids
from compactlab.errors import ContextOverflowError
from compactlab.models.calls import ChatMessage


@dataclass(frozen=True)
class _Draft:
    messages: list[ChatMessage]
    tokens: Tokens


def assemble(frame: Frame, layout: Layout) -> Context:
    draft = _draft(frame, layout)
    # Modes plan with the same counts, so this only takes up the few tokens that joining two texts can add.
    while layout.bounded and (excess := draft.tokens.history - frame.budget.history) > 0:
        smaller = _shed(frame, layout, excess)
        if smaller is None:
            break
        layout, draft = smaller, _draft(frame, smaller)
    failure = f" Compaction failed: {layout.outcome.reason}" if layout.outcome.status == "failed" else ""
    _check_window(frame, draft.tokens.total, "The context is", failure)
    overrun = max(draft.tokens.history - frame.budget.history, 0) if frame.policy.mode != "full" else 0
    notes = _notes(frame, layout, draft.tokens, overrun)
    kept = sum(turn.stop - turn.start for turn in layout.turns) + len(frame.pending)
    reason, warnings = " ".join([layout.outcome.reason, *notes]), (*layout.outcome.warnings, *notes)
    return Context(
        messages=[*frame.system, *draft.messages],
        state=layout.state,
        outcome=replace(layout.outcome, reason=reason, kept=kept, overrun=overrun, warnings=warnings),
        tokens=draft.tokens,
        budget=frame.budget,
        summary=layout.summary,
        _fates=partial(_fates, frame.history, layout),
    )


def _notes(frame: Frame, layout: Layout, tokens: Tokens, overrun: int) -> list[str]:
    """What the budget forced on this turn, beyond the mode's own plan."""
    notes = []
    if overrun:
        cause = "The pending message alone" if layout.bounded else "The uncompacted history"
        notes.append(f"{cause} exceeds the history budget by {overrun:,} tokens, and is sent whole.")
    if layout.covered and not layout.summary:
        notes.append("The pending turn leaves no room for the summary this time.")
    if tokens.question < frame.pending_whole:
        notes.append("The pending turn's tool results were condensed to fit.")
    return notes


def measure(frame: Frame, layout: Layout) -> Tokens:
    return _draft(frame, layout).tokens


def _draft(frame: Frame, layout: Layout) -> _Draft:
    meter, wording = frame.meter, frame.wording
    summary = frame.summary_wire(layout.summary)
    recent = [message for turn in layout.turns for message in turn.wire]
    if layout.says_left_out:
        recent.insert(0, {"role": "user", "content": wording.left_out})
    summary_tokens = meter.messages(summary)
    taken = summary_tokens + sum(turn.tokens for turn in layout.turns) + meter.text(layout.quotes)
    taken += meter.text(wording.left_out) + 1 if layout.says_left_out else 0
    taken += frame.opening_tokens if not summary and frame.first_kept(layout.turns) == 0 else 0
    pending = frame.pending_wire(frame.budget.history - taken if layout.bounded else frame.pending_whole)
    question_tokens = meter.messages(pending)
    if layout.quotes:
        pending[0] = prefixed(layout.quotes, pending[0])
    recalled_tokens = meter.messages(pending) - question_tokens
    messages = joined([*summary, *recent, *pending])
    if (frame.knowledge and not messages) or (messages and messages[0]["role"] != "user"):
        messages.insert(0, {"role": "user", "content": wording.opening})
    history_tokens = meter.messages(messages)
    if frame.knowledge:
        # Passages change from turn to turn and are not rules, so they go with the question, after the cacheable prefix.
        at = max(at for at, message in enumerate(messages) if message["role"] == "user")
        messages[at] = prefixed(knowledge_text(frame.knowledge), messages[at])
    tokens = Tokens(
        system=meter.messages(frame.system),
        tools=frame.tool_tokens,
        knowledge=meter.messages(messages) - history_tokens if frame.knowledge else 0,
        summary=summary_tokens,
        recalled=recalled_tokens,
        recent=history_tokens - summary_tokens - recalled_tokens - question_tokens,
        question=question_tokens,
        tokenizer=meter.tokenizer,
        exact=meter.exact,
    )
    return _Draft(with_unique_ids(messages), tokens)


def _shed(frame: Frame, layout: Layout, excess: int) -> Layout | None:
    if layout.quotes:
        return replace(layout, quotes="", recalled=())
    if layout.summary:
        return replace(
            layout, summary=frame.meter.head(layout.summary, frame.meter.text(layout.summary) - excess).strip()
        )
    if layout.turns:
        return replace(layout, turns=layout.turns[1:])
    return replace(layout, says_left_out=False) if layout.says_left_out else None


def check_question_fits(frame: Frame) -> None:
    """Before any summary is paid for."""
    uncut = frame.meter.messages(frame.system) + frame.tool_tokens + frame.question_tokens
    _check_window(frame, uncut, "The system prompt, tools and pending message are")


def _check_window(frame: Frame, tokens: int, subject: str, detail: str = "") -> None:
    window = frame.budget.window
    if window is not None and tokens > window:
        excess = tokens - window
        raise ContextOverflowError(
            f"{subject} {excess:,} tokens over the model's window of {window:,}.{detail}", excess
        )


def _fates(history: History, layout: Layout) -> list[Fate]:
    by_position: list[Fate] = ["dropped"] * len(history)

    def mark(positions: Sequence[int], fate: Fate) -> None:
        for position in positions:
            by_position[position] = fate

    mark(range(layout.covered if layout.summary else 0), "summarized")
    mark(layout.recalled, "recalled")
    for turn in layout.turns:
        mark(range(turn.start, turn.stop), "kept")
        mark(turn.condensed, "condensed")
    mark(range(history.pending, len(history)), "pending")
    fates: list[Fate] = ["system"] * (len(history) + len(history.system_indices))
    for index, fate in zip(history.indices, by_position, strict=True):
        fates[index] = fate
    return fates
