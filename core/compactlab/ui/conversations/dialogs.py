"""Changes to a stored conversation: its title, its speakers' sides, and deleting it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import streamlit as st

from compactlab.errors import InputError
from compactlab.models.calls import ChatMessage
from compactlab.store import open_store
from compactlab.store.conversations import Entry
from compactlab.text import plain, printable, shorten
from compactlab.ui.conversations.importing import note_replacement
from compactlab.ui.shared.chosen_conversation import choose, conversation_of
from compactlab.ui.shared.errors import plain_errors

_SIDES = {"user": "User", "assistant": "Assistant"}
_Speaker = tuple[str, str]
"""A role and a name, which may be empty."""


@st.dialog("Rename")
@plain_errors()
def rename(entry: Entry) -> None:
    with st.form("rename", border=False):
        title = st.text_input("Title", printable(entry.title))
        if st.form_submit_button("Save", type="primary"):
            open_store().conversations.rename(entry.id, title)
            st.rerun()


@st.dialog("Speakers")
@plain_errors()
def change_sides(entry: Entry) -> None:
    messages = conversation_of(entry).messages
    # Only an assistant can call tools, so a speaker who does stays where it is.
    callers = {_speaker(message) for message in messages if message.get("tool_calls")}
    sides = {}
    with st.form("sides", border=False):
        for number, speaker in enumerate(dict.fromkeys(_speaker(m) for m in messages if m["role"] in _SIDES)):
            role, name = speaker
            sides[speaker] = st.radio(
                f"“{plain(shorten(name))}” is" if name else f"The {role}'s messages without a name belong to",
                _SIDES,
                list(_SIDES).index(role),
                horizontal=True,
                format_func=_SIDES.__getitem__,
                disabled=speaker in callers,
                key=f"side-{entry.id}-{number}",
            )
        st.caption("A change deletes this conversation's summaries and answers, since they no longer fit it.")
        if st.form_submit_button("Save", type="primary"):
            choose(_move_speakers(entry.id, sides))
            st.rerun()


def _speaker(message: ChatMessage) -> _Speaker:
    return message["role"], message.get("name") or ""


def _move_speakers(id: int, sides: dict[_Speaker, str]) -> int:
    """The id of the conversation that takes this one's place."""
    store = open_store()
    with store.transaction():
        before = store.conversations.get(id)
        messages = [message | {"role": sides.get(_speaker(message), message["role"])} for message in before.messages]
        if messages == before.messages:
            return id
        if not (ids := store.conversations.add([replace(before, messages=messages)]).ids):
            raise InputError("Another conversation here already has these messages on these sides.")
        store.conversations.delete(id)
    note_replacement(id, ids[0])
    return ids[0]


@st.dialog("Delete?")
@plain_errors()
def confirm_delete(ids: Sequence[int], what: str, then: Callable[[], None] = lambda: None) -> None:
    st.markdown(f"This deletes {plain(what)}, with any summaries and answers. It cannot be undone.")
    with st.container(horizontal=True, horizontal_alignment="right"):
        if st.button("Keep"):
            st.rerun()
        if st.button("Delete for good", type="primary", key="cl-danger"):
            open_store().conversations.delete(*ids)
            then()
            st.rerun()
