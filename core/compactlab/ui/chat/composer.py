"""The input, and who answers it."""

import json
from pathlib import Path

import streamlit as st

from compactlab.errors import CompactlabError
from compactlab.ui.chat import turns
from compactlab.ui.chat.actions import ERROR, button, reported, switch_to
from compactlab.ui.chat.chat import NO_MODEL, Chat, offer_lookups, use_model
from compactlab.ui.chat.thread import SYSTEM_PROMPT
from compactlab.ui.shared.errors import show_error
from compactlab.ui.shared.model_registry import model_labels
from compactlab.ui.shared.page_parts import link

_INPUT, _MODEL, _LOOKUPS = "chat-input", "chat-model", "chat-lookups"
_keep_draft = st.components.v2.component("compactlab_draft", js=Path(__file__).with_name("draft.js").read_text("utf-8"))


def composer(chat: Chat) -> None:
    with st.container(key="cl-chat-composer", gap="xsmall"):
        with st.container():
            if error := st.session_state.pop(ERROR, None):
                show_error(error)
            elif chat.lost_model:
                st.warning(turns.LOST_MODEL, icon=":material/warning:")
        field = st.container()
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            _model_picker(chat)
            role = "user" if chat.model_id else _speaker(chat)
            if chat.model:
                _lookup_switch(chat)
            st.space("stretch")
            button(
                "Compact",
                turns.compact,
                chat,
                icon=":material/compress:",
                type="tertiary",
                disabled=chat.working or not chat.messages,
            )
        hint = "Write a message, or /compact" if chat.model_id else f"Write as the {role}, or /compact"
        field.chat_input(hint, key=_INPUT, on_submit=_submit, args=(chat, role))
        _keep_draft(data=json.dumps({"selector": f".st-key-{_INPUT} textarea"}).encode(), key="chat-draft")


def _model_picker(chat: Chat) -> None:
    names = model_labels()
    if not names and not chat.lost_model:
        link("Models", "Add a model")
        return
    names[NO_MODEL] = "I type both sides"
    st.session_state[_MODEL] = None if chat.lost_model else chat.model_id
    st.selectbox(
        "Model",
        names,
        format_func=names.__getitem__,
        key=_MODEL,
        placeholder="Choose a model",
        on_change=reported()(lambda: use_model(chat.id, st.session_state[_MODEL])),
        label_visibility="collapsed",
        width=240 if chat.model_id else 170,
    )


def _lookup_switch(chat: Chat) -> None:
    st.session_state[_LOOKUPS] = chat.lookups
    st.toggle(
        "Lookup",
        key=_LOOKUPS,
        on_change=reported()(lambda: offer_lookups(st.session_state[_LOOKUPS])),
        help="Gives the model a tool that fetches back messages which compaction left out. "
        "Each lookup is shown in the chat, and costs one more request.",
    )


def _speaker(chat: Chat) -> str:
    """It alternates by itself, since each message makes a new widget."""
    return st.segmented_control(
        "Speak as",
        ("user", "assistant"),
        default="assistant" if chat.unanswered else "user",
        required=True,
        format_func=str.capitalize,
        key=f"chat-speaker-{chat.id}-{len(chat.messages)}",
        label_visibility="collapsed",
    )


def _submit(chat: Chat, role: str) -> None:
    text = st.session_state[_INPUT] or ""
    try:
        if text.strip():
            switch_to(turns.send(chat, text, role, st.session_state.get(SYSTEM_PROMPT, "")))
    except CompactlabError as error:
        # What was typed goes back into the box.
        st.session_state[ERROR], st.session_state[_INPUT] = str(error), text
