"""One colour for one thing, on every page and chart. Each is a mid-tone that shows on light and on dark."""

from typing import Any, Literal

from compactlab.text import escape

Thing = Literal[
    "system",
    "tools",
    "knowledge",
    "summary",
    "recalled",
    "recent",
    "kept",
    "question",
    "reply",
    "headroom",
    "lost",
    "outdated",
]

_WORD_FOR_WORD = "#1fa88a"
COLORS: dict[Thing, str] = {
    "system": "#6b7a99",
    "tools": "#a3866a",
    "knowledge": "#8fb339",
    "summary": "#8b6cf0",
    "recalled": "#e072b4",
    "recent": _WORD_FOR_WORD,
    "kept": _WORD_FOR_WORD,
    "question": "#3b8fef",
    "reply": "#86c5da",
    "headroom": "#8b93a7",
    "lost": "#e5534b",
    "outdated": "#e39a1f",
}
SERIES = ("#5b5ee6", "#ee7d3b", "#14a3b8", "#c455c9", "#b5a020", "#6b7a99", "#d9587b", "#4c9f55")
"""For things with no colour of their own, such as models and policies."""


def tint(thing: Thing, opacity: float) -> str:
    red, green, blue = bytes.fromhex(COLORS[thing][1:])
    return f"rgba({red},{green},{blue},{opacity})"


def fill(thing: Thing) -> str:
    """The colour of a bar. Headroom is empty space, so it is faint."""
    return tint(thing, 0.2) if thing == "headroom" else COLORS[thing]


def badge(text: str, thing: Thing = "headroom") -> str:
    """HTML for st.html."""
    return f'<span class="cl-badge" style="--c:{COLORS[thing]}">{escape(text)}</span>'


def base_layout(**changes: Any) -> dict[str, Any]:
    """A Plotly layout. It sets no text colour, so that Streamlit's light or dark theme supplies it."""
    grid = {"gridcolor": tint("headroom", 0.18), "zeroline": False, "automargin": True}
    layout: dict[str, Any] = {
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "colorway": SERIES,
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
        "hoverlabel": {"namelength": -1},
        "xaxis": grid,
        "yaxis": grid,
    }
    return layout | {key: layout.get(key, {}) | new if isinstance(new, dict) else new for key, new in changes.items()}


CHART_CONFIG = {"displayModeBar": False}
"""For `st.plotly_chart(config=)`."""
