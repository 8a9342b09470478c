"""The messages, and below them whatever is under way or went wrong."""

import streamlit as st

from compactlab.engine.context import Fate
from compactlab.engine.display import Mark, message_html
from compactlab.text import escape, plain
from compactlab.ui import jobs
from compactlab.ui.chat import turns
from compactlab.ui.chat.actions import button
from compactlab.ui.chat.chat import JOB, Chat
from compactlab.ui.chat.compactions import in_force
from compactlab.ui.chat.log import log_at
from compactlab.ui.chat.preview import Preview
from compactlab.ui.chat.sidebar import continue_dialog
from compactlab.ui.errors import show_error
from compactlab.ui.pieces import link
from compactlab.ui.transcript import transcript

MARKS: dict[Fate, Mark] = {
    "summarized": Mark("summarized", "summary", faded=True),
    "recalled": Mark("recalled", "recalled"),
    "condensed": Mark("condensed", "tools"),
    "dropped": Mark("left out", "lost", faded=True),
}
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
        fates = preview.context.fates
        cut = max((index + 1 for index, fate in enumerate(fates) if fate in ("summarized", "recalled")), default=None)
        with st.container():
            transcript(
                chat.messages,
                key=f"chat-{chat.id}",
                meter=chat.meter,
                mark=lambda index: MARKS.get(fates[index]),
                cut=cut,
                cut_label="the summary stands for everything above",
                show=len(chat.messages) - 1,
                height=None,
                whole_from=len(chat.messages) - 1,
                from_end=True,
            )
        st.html(_TO_THE_END % (chat.id, sum(m["role"] == "user" for m in chat.messages)), unsafe_allow_javascript=True)
        job = jobs.watch(JOB, str(chat.id), draw=lambda job: _live(chat, job), every=0.15)
        if job and job.running:
            return
        if chat.working:
            # The job ended while this run was drawing what came before it.
            st.rerun()
        _aftermath(chat)
        _compact_notice(chat)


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
    if job.live and job.live.partial:
        _unfinished(chat, job.live.partial + " ▍", job.live.model, Mark("writing", "reply"))
    else:
        text = f"Waiting for {job.live.model}…" if job.live else job.text
        st.html(f'<div class="cl-chat-waiting cl-muted">{escape(text)}</div>')


def _unfinished(chat: Chat, text: str, model: str, mark: Mark) -> None:
    message = {"role": "assistant", "content": text, "model": model}
    st.html(message_html(message, number=len(chat.messages) + 1, anchor="chat-unfinished", mark=mark, whole=True))


def _aftermath(chat: Chat) -> None:
    length = len(chat.messages)
    log = log_at(chat, length if chat.unanswered else length - 1)
    if log and log.failed:
        st.warning(f"The history went uncompacted. {plain(log.reason)}", icon=":material/warning:")
    if log and not chat.unanswered and (log.finish == "length" or log.partial):
        st.caption("This reply was cut off before its end.")
    if chat.unanswered and (chat.model or (log and (log.error or log.partial))):
        if log and log.partial:
            _unfinished(chat, log.partial, log.model, Mark("unfinished", "outdated"))
        tried = bool(log and (log.model or log.error))
        if log and tried:
            show_error(f"{log.error or 'The reply was interrupted.'} Your message is saved.")
        with st.container(horizontal=True, vertical_alignment="center"):
            if chat.model:
                button(
                    "Retry" if tried else "Get a reply", turns.reply, chat, type="primary", icon=":material/refresh:"
                )
            if log and log.partial:
                button("Keep what arrived", turns.keep_partial, chat)
            elif log and log.error:
                link("Models", "Check the model")


def _compact_notice(chat: Chat) -> None:
    notice = chat.store.results.get(turns.NOTICE, str(chat.id))
    if notice and notice["length"] == len(chat.messages):
        if notice["status"] == "failed":
            show_error(notice["text"])
        elif notice["status"] == "skipped":
            st.info(plain(notice["text"]), icon=":material/info:")
        elif (compaction := in_force(chat)) and compaction.reason == notice["text"]:
            tell = st.success if compaction.after < compaction.before else st.info
            tell(plain(notice["text"]), icon=":material/compress:")
