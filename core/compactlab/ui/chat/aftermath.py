"""Below the messages of an idle chat: what went wrong, and what can be done next."""

import streamlit as st

from compactlab.display.messages import Mark
from compactlab.engine.history import read_message
from compactlab.text import counted, plain, printable, shorten
from compactlab.ui.chat import turns
from compactlab.ui.chat.actions import button
from compactlab.ui.chat.chat import Chat
from compactlab.ui.chat.compactions import in_force
from compactlab.ui.chat.log import TurnLog, log_at
from compactlab.ui.chat.markdown import chat_card
from compactlab.ui.shared.errors import plain_errors, show_error
from compactlab.ui.shared.page_parts import link


def aftermath(chat: Chat) -> None:
    length = len(chat.messages)
    log = log_at(chat, length if chat.unanswered else length - 1) or TurnLog()
    if log.failed:
        st.warning(f"The history was sent without compaction. {plain(log.reason)}", icon=":material/warning:")
    if log.maybe_truncated:
        st.warning(
            "Ollama may have dropped the start of this request. To rule that out, add the model as ollama_chat/NAME.",
            icon=":material/warning:",
        )
    if chat.unanswered:
        _unanswered(chat, log)
    elif log.early_end:
        st.caption(f"This reply was {log.early_end} before its end.")
    _buttons(chat, log)
    _compact_notice(chat)


def unfinished_card(text: str, model: str, number: int, mark: Mark) -> None:
    message = {"role": "assistant", "content": text, "model": model}
    st.html(chat_card(message, growing=True, number=number, anchor="chat-unfinished", mark=mark, whole=True))


def _unanswered(chat: Chat, log: TurnLog) -> None:
    if log.partial:
        unfinished_card(log.partial, log.author, len(chat.messages) + 1, Mark("unfinished", "outdated"))
    if log.model or log.error:
        show_error(f"{log.error or 'The reply was interrupted.'} Your message is saved.")


def _buttons(chat: Chat, log: TurnLog) -> None:
    again = ":material/refresh:"
    with st.container(horizontal=True, vertical_alignment="center"):
        if chat.model and chat.unanswered:
            button("Retry" if log.model or log.error else "Get a reply", turns.reply, chat, type="primary", icon=again)
        elif chat.model and [message["role"] for message in chat.messages[-2:]][1:] == ["assistant"]:
            label, kind = ("Retry", "primary") if log.early_end else ("Regenerate", "tertiary")
            button(label, turns.reply, chat, True, type=kind, icon=again)
        if chat.unanswered and log.partial:
            button("Keep what arrived", turns.keep_partial, chat)
        index = _editable(chat)
        if index is not None and st.button("Edit last message", type="tertiary", icon=":material/edit:"):
            _edit_dialog(chat, index)
        if chat.unanswered and log.error and not log.partial:
            link("Models", "Check the model")


def _editable(chat: Chat) -> int | None:
    """The last message that the user wrote."""
    roles = ("user",) if chat.model_id else ("user", "assistant")
    indexes = reversed(range(len(chat.messages)))
    return next(
        (at for at in indexes if chat.messages[at]["role"] in roles and not chat.messages[at].get("tool_calls")), None
    )


@st.dialog("Edit last message", width="medium")
@plain_errors()
def _edit_dialog(chat: Chat, index: int) -> None:
    with st.form("chat-edit", border=False):
        text = st.text_area("Message", printable(read_message(chat.messages[index]).text), height=160)
        if later := len(chat.messages) - index - 1:
            st.caption(f"Saving removes the {counted(later, 'message')} after it.")
        if st.form_submit_button("Save and send" if chat.model else "Save", type="primary"):
            turns.edit(chat, index, text)
            st.rerun()


def _compact_notice(chat: Chat) -> None:
    notice = chat.store.results.get(turns.NOTICE, str(chat.id))
    if not notice or notice["length"] != len(chat.messages):
        return
    if notice["status"] == "failed":
        show_error(notice["text"])
        focus = notice.get("focus", "")
        with st.container(horizontal=True, vertical_alignment="center"):
            button("Compact again", turns.compact, chat, focus, icon=":material/compress:")
            if focus:
                st.caption(f"With the same focus: {plain(shorten(focus, 1000))}")
    elif notice["status"] == "skipped":
        st.info(plain(notice["text"]), icon=":material/info:")
    elif (compaction := in_force(chat)) and compaction.reason == notice["text"]:
        tell = st.success if compaction.after < compaction.before else st.info
        tell(plain(notice["text"]), icon=":material/compress:")
