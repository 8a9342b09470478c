"""Elements that the browser updates in place.

`st.plotly_chart` and `st.html` are built anew whenever their content changes, which flickers, loses the reader's place
and takes most of the time of a slider's move.
"""

import json
from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.components.v1 import declare_component

from compactlab.palette import CHART_CONFIG


def _component(name: str) -> Callable[..., None]:
    html, script = (Path(__file__).with_name(f"{name}.{kind}").read_text("utf-8") for kind in ("html", "js"))
    mount = st.components.v2.component(f"compactlab_{name}", html=html, js=script, isolate_styles=False)

    def show(data: dict[str, Any], **options: Any) -> None:
        # As bytes, because Streamlit imports pandas to look for tables in any other data.
        mount(data=json.dumps(data).encode(), **options)

    return show


_cards, _chart = _component("cards"), _component("chart")


def cards(
    parts: Sequence[str],
    *,
    key: str,
    heading: str,
    height: str,
    show: str,
    page: range,
    length: int,
    on_go: Callable[[int], None],
) -> None:
    """A scrolling page of a list of `length` items. `on_go` gets the number, from 1, of the one that is asked for.

    Each part is one element, and `show` is the id of the one to scroll to. Nothing sanitizes the HTML: escape it.
    """
    data = {"parts": parts, "heading": heading, "height": height, "show": show}
    numbers = {"first": page.start + 1, "last": page.stop, "length": length}
    _cards(data | numbers, key=key, on_go_change=lambda: on_go(int(st.session_state[key]["go"])))


def chart(figure: dict[str, Any], *, around: str, key: str, alt: str) -> None:
    """`figure` is Plotly's `data` and `layout`, of lines or one trace of bars. `around` is escaped HTML."""
    # Declaring a component is the one way to have Streamlit serve a folder of another package.
    served = declare_component("plotly", path=str(files("plotly") / "package_data"))
    plotly = f"component/{served.name}/plotly.min.js"
    _chart({"figure": figure | {"config": CHART_CONFIG}, "around": around, "alt": alt, "plotly": plotly}, key=key)
