"""Small displays that the tabs share."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from compactlab.lab.display import Row, table_html
from compactlab.palette import CHART_CONFIG
from compactlab.text import escape


def section(title: str, hint: str = "") -> None:
    st.html(f'<div class="ev-section"><b>{escape(title)}</b><span class="cl-muted">{escape(hint)}</span></div>')


def table(rows: Sequence[Row]) -> None:
    if rows:
        st.html(f'<div class="ev-table" tabindex="0">{table_html(rows)}</div>')


def steps(explained: dict[str, str]) -> None:
    """What a tab will do, in place of results that it does not have yet."""
    parts = (f'<div><b>{title}</b><span class="cl-muted">{text}</span></div>' for title, text in explained.items())
    st.html(f'<div class="ev-steps">{"".join(parts)}</div>')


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
