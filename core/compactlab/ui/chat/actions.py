"""Which chat a tab has open, and callbacks that report their errors beside the input."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from compactlab.errors import CompactlabError
from compactlab.store import open_store
from compactlab.ui.chat.chat import Chat, load_chat
from compactlab.ui.shared.chosen_conversation import choose, chosen

ERROR = "chat-error"


def open_chat() -> Chat:
    """The address names the chat, so that each tab comes back to its own after a reload. 0 is a new chat."""
    asked = st.query_params.get("chat", "")
    entry = open_store().conversations.entry(int(asked[:18])) if asked.isdecimal() else chosen(chat=True)
    id = entry.id if entry and entry.recorded else 0
    if asked != str(id):
        st.query_params["chat"] = str(id)
    return load_chat(id)


def switch_to(id: int) -> None:
    st.query_params["chat"] = str(id)
    if id:
        choose(id, chat=True)


@contextmanager
def reported() -> Iterator[None]:
    try:
        yield
    except CompactlabError as error:
        st.session_state[ERROR] = str(error)


def button(label: str, action: Callable[..., None], *arguments: object, **options: Any) -> None:
    st.button(label, on_click=reported()(action), args=arguments, **options)
