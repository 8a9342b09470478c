"""The messages, and below them whatever is under way or went wrong."""

import streamlit as st

from compactlab.display.messages import Mark
from compactlab.text import escape
from compactlab.ui.chat.aftermath import aftermath, unfinished_card
from compactlab.ui.chat.chat import JOB, Chat
from compactlab.ui.chat.markdown import chat_card
from compactlab.ui.chat.message_list import message_list
from compactlab.ui.chat.preview import Preview
from compactlab.ui.chat.replying import Turn
from compactlab.ui.chat.sidebar import continue_dialog
from compactlab.ui.shared import jobs

SYSTEM_PROMPT = "chat-system-prompt"
_WELCOME = """<div class="cl-chat-welcome"><div class="cl-title">Record a conversation under your policy</div>
<p class="cl-muted">{how} Type <code>/compact</code> at any point to see what a summary keeps and loses,
or <code>/compact the address</code> to give it a focus.</p></div>"""
# It runs again whenever its numbers change: on opening a chat and on sending, but not under someone who is reading.
_TO_THE_END = """<i class="cl-script" data-for="%d-%d"></i>
<script>document.querySelector(".st-key-cl-chat-log")?.scrollTo(0, 0)</script>"""


def thread(chat: Chat, preview: Preview) -> None:
    with st.container(key="cl-chat-log"), st.container(key="cl-chat-flow", gap="xsmall"):
        if chat.entry is None:
            _welcome(chat)
            return
        with st.container():
            message_list(chat, preview.fates)
        st.html(_TO_THE_END % (chat.id, sum(m["role"] == "user" for m in chat.messages)), unsafe_allow_javascript=True)
        job = jobs.watch(JOB, str(chat.id), draw=lambda job: _live(chat, job), every=0.15)
        if job and job.running:
            return
        if chat.working:
            # The job ended while this run was drawing what came before it.
            st.rerun()
        aftermath(chat)


def _welcome(chat: Chat) -> None:
    how = "Switch the model at any turn." if chat.model else "You type both sides, so no key is needed."
    st.html(_WELCOME.format(how=how))
    st.text_area("System prompt", key=SYSTEM_PROMPT, placeholder="Optional: your chatbot's rules.", height=100)
    if chat.store.conversations.count() and st.button(
        "Or start from a stored conversation, which already has something to compact",
        icon=":material/content_copy:",
        type="tertiary",
    ):
        continue_dialog(chat)


def _live(chat: Chat, job: jobs.Job) -> None:
    work = job.live
    if isinstance(work, Turn):
        steps = work.chat.messages
        for index in range(len(chat.messages) - work.replacing, len(steps)):
            st.html(chat_card(steps[index], number=index + 1))
        if work.log.partial:
            unfinished_card(f"{work.log.partial} ▍", work.log.model, len(steps) + 1, Mark("writing", "reply"))
            return
    text = work.attempt.describe() if work and work.attempt else job.text
    st.html(f'<div class="cl-chat-waiting cl-muted">{escape(text)}</div>')
