"""One conversation: its transcript, and what can be done with it."""

import streamlit as st

from compactlab.engine.conversation import Conversation
from compactlab.engine.tokens import Meter
from compactlab.formats import to_record
from compactlab.store import open_store
from compactlab.store.conversations import Entry
from compactlab.store.search import first_match
from compactlab.text import counted, escape, file_name, plain, shorten, token_count
from compactlab.ui.conversations.conversation_list import origin
from compactlab.ui.conversations.dialogs import change_sides, confirm_delete, rename
from compactlab.ui.shared.chosen_conversation import choose, conversation_of
from compactlab.ui.shared.page_parts import json_download
from compactlab.ui.shared.shell import go_to
from compactlab.ui.shared.transcript import transcript
from compactlab.ui.shared.working_policy import working_policy


def conversation_view(entry: Entry, query: str = "") -> None:
    conversation, policy = conversation_of(entry), working_policy()
    meter = Meter.for_models(policy, policy.target_models[:1])
    facts = [
        counted(entry.length, "message"),
        f"{token_count(meter.messages(conversation.messages), meter.exact)} by {plain(meter.tokenizer)}",
        *([counted(len(conversation.probes), "follow-up question")] if conversation.probes else []),
        origin(entry),
    ]
    with st.container(gap="xxsmall"):
        st.html(f'<div class="cl-title">{escape(shorten(entry.title, 200))}</div>')
        st.caption(" · ".join(facts))
    _actions(entry, conversation)
    for note in conversation.notes:
        st.info(plain(note), icon=":material/info:")
    transcript(
        conversation.messages,
        key=f"conversation-{entry.id}",
        meter=meter,
        focus=first_match(conversation.messages, query),
        height="max(24rem, 100vh - 23rem)",
    )


def _actions(entry: Entry, conversation: Conversation) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Open in Tune", type="primary", icon=":material/tune:"):
            choose(entry.id)
            go_to("Tune")
        label = "Continue in Chat" if entry.recorded else "Continue a copy in Chat"
        if st.button(label, icon=":material/chat_bubble:"):
            choose(entry.id if entry.recorded else open_store().conversations.copy(entry.id), chat=True)
            go_to("Chat")
        st.space("stretch")
        json_download("Download", lambda: to_record(conversation), file_name(entry.title, ".json"))
        if not entry.recorded and st.button("Speakers", type="tertiary", icon=":material/group:"):
            change_sides(entry)
        if st.button("Rename", type="tertiary", icon=":material/edit:"):
            rename(entry)
        if st.button("Delete", type="tertiary", icon=":material/delete:"):
            confirm_delete([entry.id], f"“{shorten(entry.title)}”")
