import streamlit as st

from compactlab.ui.chat import STYLE
from compactlab.ui.chat.actions import open_chat
from compactlab.ui.chat.compaction_view import compaction_view
from compactlab.ui.chat.composer import composer
from compactlab.ui.chat.meter import meter
from compactlab.ui.chat.preview import preview
from compactlab.ui.chat.request_view import request_view
from compactlab.ui.chat.sidebar import sidebar
from compactlab.ui.chat.thread import thread
from compactlab.ui.shared.clients import warm_up
from compactlab.ui.shared.shell import page

with page("Chat", "Chat with your policy applied, and see exactly what the model is sent."):
    st.html(STYLE)

    chat = open_chat()
    standing = preview(chat)

    sidebar(chat)
    left, right = st.columns([8, 5], gap="medium")
    with left, st.container(key="cl-chat", gap="xsmall"):
        thread(chat, standing)
        composer(chat)
    with right, st.container(key="cl-chat-panel", gap="xsmall"):
        meter(chat, standing)
        compaction, requests = st.tabs(["Compaction", "Requests"])
        with compaction:
            compaction_view(chat)
        with requests:
            request_view(chat)

    warm_up()
