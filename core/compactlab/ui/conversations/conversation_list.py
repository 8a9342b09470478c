"""Search, and one page of the conversations that it finds."""

import streamlit as st

from compactlab.store import open_store
from compactlab.store.conversations import Entry
from compactlab.text import counted, plain, shorten
from compactlab.ui.shared.chosen_conversation import choose
from compactlab.ui.shared.errors import callback
from compactlab.ui.shared.page_parts import entry_label

_PAGE_SIZE = 10


def conversation_list(current: Entry) -> tuple[Entry, str]:
    """Gives the conversation to show, which is the first match where `current` is not one, and the query."""
    conversations = open_store().conversations
    query = st.text_input(
        "Search",
        key="search",
        type="search",
        live="300ms",
        placeholder="Search titles and messages",
        label_visibility="collapsed",
    )
    ids = conversations.find(query)
    if query and ids and current.id not in ids:
        current = conversations.entry(ids[0]) or current
    pages, rows = -(-len(ids) // _PAGE_SIZE), st.container(key="cl-list", gap=None)
    page = st.pagination(pages, width="stretch", key=f"list-page-{pages}-{query}") if pages > 1 else 1
    st.caption(counted(len(ids), "conversation") if ids else "No conversation holds those words.")
    for entry in conversations.entries(ids[(page - 1) * _PAGE_SIZE : page * _PAGE_SIZE]):
        rows.button(
            entry_label(entry, origin(entry)),
            key=f"open-{entry.id}",
            type="primary" if entry.id == current.id else "secondary",
            width="stretch",
            wrap=True,
            on_click=callback(choose),
            args=(entry.id,),
        )
    return current, query


def origin(entry: Entry) -> str:
    """As Markdown."""
    if entry.recorded:
        return "recorded chat"
    return "synthetic" if entry.synthetic else plain(shorten(entry.source or "imported"))
