"""The list of chats, and the ways to begin one."""

import streamlit as st

from compactlab.ui.chat.actions import button, switch_to
from compactlab.ui.chat.chat import Chat
from compactlab.ui.shared.errors import plain_errors
from compactlab.ui.shared.page_parts import entry_label

_LISTED = 20
_OFFERED = 8


def sidebar(chat: Chat) -> None:
    conversations = chat.store.conversations
    with st.sidebar:
        button("New chat", switch_to, 0, icon=":material/edit_square:", type="primary", width="stretch")
        if st.button("Continue a conversation", icon=":material/content_copy:", width="stretch"):
            continue_dialog(chat)
        ids, query = conversations.find(recorded=True, limit=_LISTED + 1), ""
        if len(ids) > _LISTED:
            query = st.text_input("Find a chat", type="search", live="300ms")
            ids = conversations.find(query, recorded=True, limit=_LISTED)
        st.caption(
            "Recent chats" if ids else "No chat holds those words." if query else "Your chats will be listed here."
        )
        with st.container(key="cl-list", gap=None):
            for entry in conversations.entries(ids):
                button(
                    entry_label(entry),
                    switch_to,
                    entry.id,
                    key=f"chat-open-{entry.id}",
                    type="primary" if entry.id == chat.id else "secondary",
                    width="stretch",
                )


@st.dialog("Continue a conversation")
@plain_errors()
def continue_dialog(chat: Chat) -> None:
    conversations = chat.store.conversations
    st.caption("You continue a copy. The original stays as it is.")
    query = st.text_input("Find a conversation", type="search", live="300ms")
    entries = conversations.entries(conversations.find(query, limit=_OFFERED))
    if not entries:
        st.caption("No conversation holds those words." if query else "Nothing is stored yet.")
    with st.container(key="cl-list-offers", gap=None):
        for entry in entries:
            if st.button(entry_label(entry), key=f"chat-copy-{entry.id}", width="stretch"):
                switch_to(conversations.copy(entry.id))
                st.rerun()
