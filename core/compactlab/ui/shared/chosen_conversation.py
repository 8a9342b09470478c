"""The conversation being worked on. Each tab has its own, and a new tab starts from the one chosen last."""

import gc
import threading
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from cachetools import LRUCache

from compactlab.caching import SharedCache
from compactlab.engine.compactor import Compactor
from compactlab.engine.conversation import Conversation
from compactlab.store import Store, open_store
from compactlab.store.conversations import Entry
from compactlab.text import counted, printable, shorten
from compactlab.ui.shared.errors import callback

_OPTIONS = 50
_MOST_OPEN, _MOST_WORKED_OUT = 4, 120


@dataclass(frozen=True)
class OpenConversation:
    """A conversation in memory, with all that pages have made of it, so that its text goes when it does."""

    conversation: Conversation
    compactor: Compactor = field(default_factory=Compactor)
    """Its variants share what it has read and counted."""
    worked_out: SharedCache[Hashable, Any] = field(default_factory=lambda: SharedCache(_MOST_WORKED_OUT, lambda _: 1))


_open: LRUCache[tuple[Store, int, int], OpenConversation] = LRUCache(_MOST_OPEN)
_lock = threading.Lock()


def chosen(*, chat: bool = False) -> Entry | None:
    """With `chat`, the recorded chat that is open on the Chat page. None when there is nothing to choose."""
    store, key = open_store(), _key(chat)
    entry = store.conversations.entry(st.session_state.get(key) or store.settings.get(key, 0))
    if entry is None:
        entry = next(iter(store.conversations.entries(store.conversations.find(recorded=chat or None, limit=1))), None)
    st.session_state[key] = entry and entry.id
    return entry


def choose(id: int, *, chat: bool = False) -> None:
    st.session_state[_key(chat)] = id
    open_store().settings.put(_key(chat), id)


def conversation_of(entry: Entry) -> Conversation:
    """The same object on every rerun until it changes, shared between tabs: do not alter it."""
    return opened(entry).conversation


def opened(entry: Entry) -> OpenConversation:
    store = open_store()
    with _lock:
        if (key := (store, entry.id, entry.revision)) not in _open:
            _open[key] = OpenConversation(store.conversations.get(entry.id))
        return _open[key]


def close_deleted() -> None:
    """Lets go of every open conversation that has been deleted or changed since."""
    store = open_store()
    with _lock:
        keys = [key for key in _open if key[0] == store]
        live = {(store, entry.id, entry.revision) for entry in store.conversations.entries([key[1] for key in keys])}
        gone = [key for key in keys if key not in live]
        for key in gone:
            del _open[key]
    if {key[1] for key in gone} - {key[1] for key in live}:
        gc.collect()  # What was worked out refers back to the conversation, so it does not go by itself.


def conversation_picker(label: str = "Conversation", *, chat: bool = False) -> Entry | None:
    """A select box of the newest few, with a search of the rest once there are more."""
    conversations, current, key = open_store().conversations, chosen(chat=chat), f"{_key(chat)}-picker"
    if current is None:
        return None
    ids = conversations.find(recorded=chat or None, limit=_OPTIONS + 1)
    if len(ids) > _OPTIONS:
        query = st.text_input("Find a conversation", key=f"{key}-query", type="search", live="300ms")
        ids = conversations.find(query, recorded=chat or None, limit=_OPTIONS)
        if not ids:
            st.caption("No conversation holds those words.")
    names: dict[int, str] = {}
    for entry in conversations.entries(ids if current.id in ids else [current.id, *ids]):
        name = f"{printable(shorten(entry.title))} · {counted(entry.length, 'message')}"
        # The browser sends back the option's text, so two equal texts would be one option.
        names[entry.id] = f"{name} · #{entry.id}" if name in names.values() else name
    st.session_state[key] = current.id
    on_change = callback(lambda: choose(st.session_state[key], chat=chat))
    st.selectbox(label, names, format_func=names.__getitem__, key=key, on_change=on_change)
    return current


def _key(chat: bool) -> str:
    return "chosen_chat" if chat else "chosen_conversation"
