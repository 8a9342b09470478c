"""A page's tabs. Only the open one runs, and the page comes back to it."""

from collections.abc import Callable

import streamlit as st

from compactlab.store import open_store
from compactlab.ui.shared.errors import callback, plain_errors
from compactlab.ui.shared.page_parts import no_conversations


def open_tab(page: str, name: str) -> None:
    open_store().settings.put(f"{page}_tab", name)
    st.session_state[f"{page}-last-tab"] = name


def tabs(page: str, drawers: dict[str, Callable[[], None]]) -> None:
    if not open_store().conversations.count():
        no_conversations()
        return
    key = f"{page}-tab"
    if key not in st.session_state:
        last = st.session_state.get(f"{page}-last-tab") or open_store().settings.get(f"{page}_tab")
        st.session_state[key] = last if last in drawers else next(iter(drawers))
    remember = callback(lambda: open_tab(page, st.session_state[key]))
    for tab, draw in zip(st.tabs(list(drawers), key=key, on_change=remember), drawers.values(), strict=True):
        if tab.open:
            with tab, plain_errors():
                draw()
