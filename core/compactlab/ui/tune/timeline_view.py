"""The slider that goes to any request, over a chart of each request's tokens."""

from typing import Any

import streamlit as st

from compactlab.palette import COLORS, Thing, base_layout, tint
from compactlab.text import counted
from compactlab.ui.shared.live import chart
from compactlab.ui.tune.preview import Preview
from compactlab.ui.tune.replaying import replay_in_background
from compactlab.ui.tune.subject import Subject, change_subject, go_to_request
from compactlab.ui.tune.timeline import Timeline
from compactlab.ui.tune.whole_history import whole_sizes
from compactlab.ui.tune.widgets import bound

_SLIDER = "tune-request"
_HEIGHT = 104
# Past this many times the largest request, the whole history's line leaves the chart, so that ours stays legible.
_HIGHEST = 3
_KEYS: dict[Thing, str] = {"kept": "Sent", "headroom": "Whole history", "summary": "Compaction"}


def timeline_view(preview: Preview) -> None:
    subject = preview.subject
    with st.container(key="cl-timeline", gap=None):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.html(_heading(preview))
            if preview.policy.summarizes or subject.now:
                st.toggle(
                    "Run /compact here",
                    help="Summarize the history at this request in one go, whether or not production would.",
                    **bound("tune-now", subject.now, lambda on: change_subject(subject.entry, now=on)),
                )
        if subject.requests > 1:
            _slider(subject)
        with st.container(key="cl-replayed", gap=None):
            if preview.timeline.done and subject.requests > 1:
                chart(_figure(preview), around="", key="cl-requests", alt="Tokens in each request, and the compactions")
            replay_in_background(subject, preview.unplayed)


def _slider(subject: Subject) -> None:
    def moved(number: int) -> None:
        go_to_request(subject.entry, None if number == subject.requests else number - 1)

    arguments = bound(f"{_SLIDER}-{subject.requests}", subject.index + 1, moved, whole_page=False)
    st.slider("Request", 1, subject.requests, label_visibility="collapsed", **arguments)


def _heading(preview: Preview) -> str:
    subject, timeline = preview.subject, preview.timeline
    note = _place(subject)
    if timeline.done:
        times = counted(sum(step.compacted for step in timeline.steps), "compaction")
        by = " with the built-in summary" * (timeline.policy.summarizer != preview.policy.summarizer)
        note += f" The log has {times}{by * preview.policy.summarizes}."
    keys = "".join(f'<span style="--c:{COLORS[thing]}">{name}</span>' for thing, name in _KEYS.items())
    return (
        f'<div class="cl-section"><b>Request {subject.index + 1:,} of {subject.requests:,}</b>'
        f'<span class="cl-muted">{note}</span><div class="cl-legend">{keys * timeline.done}</div></div>'
    )


def _place(subject: Subject) -> str:
    if not subject.is_logged:
        return "This is the next question." if subject.question else "This is the end of the conversation."
    asking = [
        subject.conversation.messages[point - 1]["role"] == "user" for point in subject.points[: subject.index + 1]
    ]
    steps = asking[::-1].index(True) if any(asking) else len(asking)
    return f"This is turn {max(sum(asking), 1):,}{f', after step {steps:,}' * bool(steps)}."


def _figure(preview: Preview) -> dict[str, Any]:
    """It is the same for every logged request, so going to another sends and draws nothing anew."""
    subject, timeline, context = preview.subject, preview.timeline, preview.context
    question = None
    if not subject.is_logged and not subject.now and context and preview.built.policy == timeline.policy:
        anew = context.outcome.status == "compacted" and context.outcome.left_out != timeline.steps[-1].outcome.left_out
        question = context.tokens.total, preview.before.total, anew
    key = "requests chart", timeline, subject.requests, question
    return subject.remembered(key, lambda: _lines(subject, timeline, question))


def _lines(subject: Subject, timeline: Timeline, question: tuple[int, int, bool] | None) -> dict[str, Any]:
    """`question` is one more request: its tokens, the whole history's, and whether it compacts."""
    sizes = zip(timeline.steps, whole_sizes(subject, timeline.policy, len(timeline.steps)), strict=True)
    requests = [(step.tokens, whole, step.compacted) for step, whole in sizes] + ([question] if question else [])
    sent, whole, compacted = zip(*requests, strict=True)
    reach = min(max(whole), _HIGHEST * max(filter(None, sent), default=max(whole)))
    top = 1.06 * max(reach, *(tokens or 1 for tokens in sent))
    line = {"type": "scatter", "mode": "lines", "x0": 1, "dx": 1}
    numbers = [number for number, marked in enumerate(compacted, 1) if marked]
    # The marks are one path, since a long conversation has thousands.
    marks = {"x": [x for n in numbers for x in (n, n, None)], "y": [y for n in numbers for y in (0, sent[n - 1], None)]}
    hover = {"text": [", compacted here" * marked for marked in compacted], "hovertemplate": "%{y:,} sent%{text}"}
    traces = [
        line | {"y": whole, "line": _pen("headroom", 1.5) | {"dash": "dot"}, "hovertemplate": "%{y:,} whole"},
        line | hover | {"y": sent, "line": _pen("kept", 2), "fill": "tozeroy", "fillcolor": tint("kept", 0.12)},
        line | marks | {"line": _pen("summary", 2), "hoverinfo": "skip"},
    ]
    axis = {"type": "linear", "fixedrange": True, "automargin": False}
    layout = base_layout(
        height=_HEIGHT,
        margin={"l": 40, "r": 6, "t": 2, "b": 6, "autoexpand": False},
        showlegend=False,
        hovermode="x unified",
        xaxis=axis | {"range": [1, subject.requests], "showticklabels": False, "showgrid": False},
        yaxis=axis | {"range": [0, top], "tickformat": "~s", "nticks": 4},
    )
    return {"data": [trace | {"name": ""} for trace in traces], "layout": layout}


def _pen(thing: Thing, width: float) -> dict[str, Any]:
    return {"color": COLORS[thing], "width": width}
