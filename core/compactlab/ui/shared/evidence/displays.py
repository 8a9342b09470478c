"""Small displays that the tabs share."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from compactlab.engine.conversation import ProbeOrigin
from compactlab.lab.naming import in_screen_words
from compactlab.lab.results import Result, Row
from compactlab.lab.views.tables import table_html
from compactlab.palette import CHART_CONFIG
from compactlab.text import escape, plain

SOURCE_HINTS: dict[ProbeOrigin, str] = {
    "user": "These are your questions, from the Probes tab or the log file.",
    "hindsight": "These are values that a reply or a tool call reused from much earlier.",
    "model": "A model wrote these questions on the Probes tab.",
    "rule": "These are sentences in which the user set a rule for the chat or said what they need.",
    "correction": "These are values that the user changed. The old value without the new one misleads a model.",
    "guard": "These are exact values, such as codes, amounts and addresses.",
}


def table(rows: Sequence[Row]) -> None:
    if rows:
        st.html(f'<div class="cl-rows" tabindex="0">{table_html(rows)}</div>')


def headline_and_notes(result: Result, warn: bool) -> None:
    st.caption(plain(" ".join([result.headline(), *([] if warn else result.notes())])))
    if warn:
        st.warning("  \n".join(plain(in_screen_words(note)) for note in result.notes()), icon=":material/warning:")


def figures_html(figures: dict[str, str]) -> str:
    """Large figures, each above its label."""
    parts = (
        f'<div><b>{escape(v)}</b><span class="cl-muted">{escape(label)}</span></div>' for label, v in figures.items()
    )
    return f'<div class="ev-figures">{"".join(parts)}</div>'


def chart(figure: Any, key: str, alt: str, **selection: Any) -> None:
    st.plotly_chart(figure, config=CHART_CONFIG, key=key, alt=alt, **selection)


def clicked(key: str) -> Any:
    """The `customdata` of the point just clicked in a chart, or None."""
    points = st.session_state[key]["selection"]["points"]
    data = next((point["customdata"] for point in points if "customdata" in point), None)
    return list(data.values()) if isinstance(data, dict) else data


def kept(key: str) -> dict[str, Any]:
    """The arguments of a widget whose value outlives a change of tab or page."""
    return {"key": key, "persist_state": "session"}
