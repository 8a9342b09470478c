"""Notes under a slider, for when the history budget has had its way against it."""

from collections.abc import Mapping

from streamlit.delta_generator import DeltaGenerator

from compactlab.text import counted
from compactlab.ui.tune.preview import Preview

Slots = Mapping[str, DeltaGenerator]
"""By policy key, the place under its slider."""


def show_overrides(preview: Preview, slots: Slots) -> None:
    notes = {"keep_recent": _fewer_kept, "min_messages": _compacted_early}
    for key, slot in slots.items():
        note = notes[key](preview)
        slot.html(f'<div class="cl-override">{note}</div>')


def _fewer_kept(preview: Preview) -> str:
    last = next((each for each in reversed(preview.built.outcomes) if each.status == "compacted"), None)
    if last is None or not last.crowded or last.kept >= preview.policy.keep_recent:
        return ""
    return f"The last compaction had room for only {last.kept:,}. Raise the history budget to keep more."


def _compacted_early(preview: Preview) -> str:
    subject, outcomes = preview.subject, preview.built.outcomes
    first = next((at for at, outcome in enumerate(outcomes) if outcome.status == "compacted"), None)
    if first is None:
        return ""
    messages = subject.messages if first == len(outcomes) - 1 else subject.history[: subject.points[first]]
    said = sum(message["role"] in ("user", "assistant") for message in messages)
    if said >= preview.policy.min_messages:
        return ""
    return f"The history passed its budget after {counted(said, 'message')}, so it was compacted anyway."
