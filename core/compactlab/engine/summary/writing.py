"""Having the policy's summarizer write a summary."""

from compactlab.engine.context import SummaryCall
from compactlab.engine.frame import Frame
from compactlab.engine.state import Memory
from compactlab.engine.steps import Steps
from compactlab.engine.summary.asking import ask_model
from compactlab.engine.summary.extract import Extract, standing_lines
from compactlab.engine.summary.guard import Written, check_required, guard
from compactlab.engine.summary.ranking import Wanted
from compactlab.errors import InputError
from compactlab.models.calls import Endpoint

BUILTIN = "builtin"
# Fewer tokens than this hold no sentence.
_LEAST_SUMMARY = 12


def write_summary(frame: Frame, cut: int, tokens: int, calls: list[SummaryCall]) -> Steps[Written | None]:
    """A summary of the first `cut` messages, or None where there is no room for one. Calls are added to `calls`."""
    if tokens < _LEAST_SUMMARY and tokens != frame.policy.summary_tokens:
        return None
    if frame.policy.summarizer == BUILTIN:
        # It reads the old messages afresh each time, so ten compactions lose no more than one.
        written = Written(_extract(frame, cut, tokens), BUILTIN)
    else:
        endpoint = _summarizer(frame)
        text = yield from ask_model(frame, endpoint, cut, tokens, calls)
        written = guard(frame, cut, text, tokens, endpoint.model)
    check_required(frame.sheet(cut), written.text)
    return written


def shorter_summary(frame: Frame, memory: Memory, tokens: int) -> str:
    """A copy of the stored summary for one turn that has less room than usual. It calls no model."""
    if tokens < _LEAST_SUMMARY:
        return ""
    if memory.written_by == BUILTIN:
        return _extract(frame, memory.covered, tokens)
    return guard(frame, memory.covered, memory.summary, tokens, memory.written_by).text


def _extract(frame: Frame, cut: int, tokens: int) -> str:
    sheet, wording = frame.sheet(cut), frame.wording
    extract = Extract(sheet, frame.meter, wording, wording.notes, Wanted(focus=frame.focus))
    return extract.write(tokens, standing_lines(sheet, wording)) or frame.meter.head(wording.nothing_noted, tokens)


def _summarizer(frame: Frame) -> Endpoint:
    if isinstance(frame.policy.summarizer, Endpoint):
        return frame.policy.summarizer
    if not frame.targets:
        raise InputError("The summarizer is `current`, but there is no model: pass model= or set target_models.")
    return frame.targets[0]
