import streamlit as st

from compactlab.ui.conversations.conversation_list import conversation_list
from compactlab.ui.conversations.conversation_view import conversation_view
from compactlab.ui.conversations.import_controls import import_controls, import_status
from compactlab.ui.shared.chosen_conversation import chosen
from compactlab.ui.shared.page_parts import no_conversations
from compactlab.ui.shared.shell import page

with page("Conversations", "Bring in your own logs. You see how they were read before anything is saved."):
    import_controls()
    with st.container():
        previewing = import_status()
    if previewing:
        st.stop()

    if entry := chosen():
        left, right = st.columns([3, 8], gap="medium")
        with left:
            entry, query = conversation_list(entry)
        with right:
            conversation_view(entry, query)
    else:
        no_conversations("Upload a log or paste one above.")
