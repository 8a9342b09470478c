"""A rolling summary, the recent turns, and the old turns that bear on the current question."""

from dataclasses import replace

from compactlab.engine.frame import Frame, Layout
from compactlab.engine.steps import Steps
from compactlab.engine.summary.rolling import roll


def plan(frame: Frame) -> Steps[Layout]:
    layout = yield from roll(frame, recalls=frame.policy.recall_tokens != 0)
    taken = frame.meter.messages(frame.summary_wire(layout.summary)) + sum(turn.tokens for turn in layout.turns)
    room = frame.budget.history - taken - frame.pending_tokens
    if frame.policy.recall_tokens is not None:
        room = min(room, frame.policy.recall_tokens)
    asked = frame.pending and frame.pending[0].role == "user"
    if not (asked and layout.covered and layout.bounded and room > 0):
        return layout
    # Recall needs numpy, which takes as long to import as the rest of the engine.
    from compactlab.engine.recall.quoting import quote
    from compactlab.engine.recall.ranking import rank

    scores, warnings = yield from rank(frame, layout.covered)
    quotes, recalled = quote(frame, scores, room)
    outcome = replace(layout.outcome, warnings=layout.outcome.warnings + warnings)
    return replace(layout, quotes=quotes, recalled=recalled, outcome=outcome)
