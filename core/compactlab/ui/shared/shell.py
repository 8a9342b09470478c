"""The frame that every page shares."""

from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

import streamlit as st

from compactlab.display.messages import message_style
from compactlab.errors import CompactlabError
from compactlab.ui.shared.chosen_conversation import close_deleted
from compactlab.ui.shared.errors import after_callbacks, show_error
from compactlab.ui.shared.samples import seed_samples

PageName = Literal["Tune", "Conversations", "Chat", "Compare", "Optimize", "Export", "Models"]


class Page(NamedTuple):
    file: str
    icon: str


PAGES: dict[PageName, Page] = {
    "Tune": Page("app.py", ":material/tune:"),
    "Conversations": Page("pages/Conversations.py", ":material/forum:"),
    "Chat": Page("pages/Chat.py", ":material/chat_bubble:"),
    "Compare": Page("pages/Compare.py", ":material/compare_arrows:"),
    "Optimize": Page("pages/Optimize.py", ":material/auto_graph:"),
    "Export": Page("pages/Export.py", ":material/ios_share:"),
    "Models": Page("pages/Models.py", ":material/memory:"),
}

_HERE = Path(__file__).parent
_STYLE = "".join((_HERE / name).read_text("utf-8") for name in ("style.css", "live/style.css"))
# Streamlit fetches a Material page icon from Google's servers, so the tab's icon is our own.
_ICON = "data:image/svg+xml;base64," + b64encode((_HERE / "icon.svg").read_bytes()).decode()


@contextmanager
def page(name: PageName, purpose: str = "") -> Iterator[None]:
    """Goes around all of a page. One of our errors ends the page with its own message."""
    st.set_page_config(page_title=f"{name} · compactlab", page_icon=_ICON, layout="wide")
    st.html(f"<style>{message_style()}{_STYLE}</style>")
    # The menu is a row at the top, which leaves the sidebar to the page's own controls.
    with st.container(key="cl-nav", horizontal=True, vertical_alignment="center", gap="xxsmall"):
        st.html(f'<div class="cl-brand"><img src="{_ICON}" alt=""><span>compactlab</span></div>', width="content")
        for label, (file, icon) in PAGES.items():
            st.page_link(file, label=label, icon=icon)
    if purpose:
        st.html(f'<div class="cl-heading"><h1>{name}</h1><span>{purpose}</span></div>')
    after_callbacks()
    try:
        seed_samples()
        close_deleted()
        yield
    except CompactlabError as error:
        show_error(error)
        st.stop()


def go_to(name: PageName) -> None:
    st.switch_page(PAGES[name].file)
