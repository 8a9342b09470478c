"""The history beside what the model is sent."""

import streamlit as st

from compactlab.engine.context import Context, Fate
from compactlab.engine.history import read_message
from compactlab.engine.tokens import Meter
from compactlab.text import counted, token_count
from compactlab.ui.shared.transcript import PAGE_SIZE, Mark, transcript
from compactlab.ui.tune.preview import Preview

_MARKS: dict[Fate, Mark] = {
    "system": Mark("", "system"),
    "pending": Mark("input", "question"),
    "kept": Mark("kept", "kept"),
    "condensed": Mark("shortened", "summary"),
    "summarized": Mark("summarized", "summary", faded=True),
    "recalled": Mark("recalled", "recalled"),
    "dropped": Mark("left out", "lost", faded=True),
}


def side_by_side(preview: Preview, context: Context) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        heading = _heading("Before", len(preview.subject.messages), preview.before.total, context.tokens.exact)
        history(preview, context, key="before", heading=heading)
    with right:
        transcript(
            context.messages,
            key="after",
            heading=_heading("After", len(context.messages), context.tokens.total, context.tokens.exact),
            meter=_meter(preview),
            mark=lambda index: _sent_mark(preview, context, index),
            whole_from=0 if context.summary else None,
            page_size=_page_size(len(context.messages)),
        )


def history(preview: Preview, context: Context, *, key: str, heading: str = "", focus: int | None = None) -> None:
    """The whole history, with what became of each message."""
    fates = context.fates
    gone = (at for at in range(len(fates), 0, -1) if fates[at - 1] in ("summarized", "recalled", "dropped"))
    transcript(
        preview.subject.messages,
        key=key,
        heading=heading,
        meter=_meter(preview),
        mark=lambda index: _MARKS[fates[index]],
        cut=next(gone, None),
        cut_label="from here on, sent word for word",
        focus=focus,
        page_size=_page_size(len(fates)),
    )


def _page_size(length: int) -> int:
    """A page is drawn again at every move of a slider, so where there are pages anyway they are short."""
    return PAGE_SIZE if length <= PAGE_SIZE * 0.7 else PAGE_SIZE // 4


def _sent_mark(preview: Preview, context: Context, index: int) -> Mark:
    message, sources = context.messages[index], context.sources[index]
    if message["role"] in ("system", "developer"):
        return _MARKS["system"]
    if not sources:
        text, state = read_message(message).text, context.state or {}
        summarizes = any(part and part in text for part in (state.get("summary"), state.get("record")))
        return Mark(_summary_label(preview), "summary") if summarizes else Mark("fixed words", "summary", faded=True)
    fate = context.fates[sources[-1]]
    recalls = fate == "pending" and message["role"] == "user" and context.tokens.recalled
    return Mark("input, with recalled turns", "question") if recalls else _MARKS[fate]


def _summary_label(preview: Preview) -> str:
    if preview.built.calls:
        return "model summary"
    return "built-in preview" if preview.stands_in else "built-in summary"


def _meter(preview: Preview) -> Meter:
    return preview.subject.compactor(preview.policy).meter()


def _heading(title: str, messages: int, tokens: int, exact: bool) -> str:
    note = f"{counted(messages, 'message')} · {token_count(tokens, exact)}"
    return f'<div class="cl-section"><b>{title}</b><span class="cl-muted">{note}</span></div>'
