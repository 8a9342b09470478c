"""The exact request behind any turn."""

import streamlit as st

from compactlab.display.messages import Mark
from compactlab.palette import badge
from compactlab.text import escape, plain, shorten, token_count
from compactlab.ui.chat.chat import Chat
from compactlab.ui.chat.log import Span, TurnLog, log_at
from compactlab.ui.chat.message_list import MARKS
from compactlab.ui.shared.errors import show_error
from compactlab.ui.shared.model_registry import resolve
from compactlab.ui.shared.page_parts import facts, json_download, request_messages

_MARKS = MARKS | {
    "system": Mark("system", "system"),
    "kept": Mark("kept", "kept"),
    "pending": Mark("question", "question"),
}
_MOST_SPANS = 200


def request_view(chat: Chat) -> None:
    positions = chat.store.chats.logged_positions(chat.id)[::-1]
    if not positions:
        st.caption("Each turn's exact request will be here, with what it left out and why.")
        return
    position = st.selectbox(
        "Turn",
        positions,
        format_func=lambda position: f"Request for reply #{position + 1}",
        key=f"chat-turn-{chat.id}-{positions[0]}",
        label_visibility="collapsed",
    )
    if (log := log_at(chat, position)) is None:
        return
    if log.error:
        show_error(log.error)
    if not log.messages:
        return
    facts(_figures(log))
    st.caption(plain(log.reason))
    spans = "".join(_span(span, log.exact) for span in log.spans[-_MOST_SPANS:])
    st.html(f'<div class="cl-chat-account">{spans}</div>')
    with st.container(horizontal=True, vertical_alignment="center"):
        st.html("<b>As sent</b>" if log.model else "<b>As a model would get it</b>")
        request: dict[str, object] = (
            {"model": log.model, "messages": log.messages} if log.model else {"messages": log.messages}
        )
        request |= {"tools": log.tools} if log.tools else {}
        json_download("JSON", lambda: request, f"request-{position + 1}.json")
    request_messages(log.messages, [token_count(tokens, log.exact) for tokens in log.tokens])


def _figures(log: TurnLog) -> dict[str, str]:
    figures = {
        "Model": shorten(log.model) or "none was called",
        f"Counted with {log.tokenizer}": token_count(sum(log.tokens), log.exact),
    }
    if log.usage:
        figures["Tokens that the provider reported"] = f"{log.usage.input_tokens:,} in, {log.usage.output_tokens:,} out"
    if log.usage and log.usage.thinking_tokens:
        figures["Of the output, thinking"] = f"{log.usage.thinking_tokens:,}"
    if log.finish:
        figures |= {"Time": f"{log.seconds:.1f} s", "Cost": resolve(log.model_id or log.model).cost_text(log.usage)}
    return figures


def _span(span: Span, exact: bool) -> str:
    mark = _MARKS[span.fate]
    numbers = f"#{span.stop}" if span.stop - span.start == 1 else f"#{span.start + 1}–{span.stop}"
    return (
        f'<div><div class="cl-head"><b>{numbers}</b>{badge(mark.label, mark.thing)}'
        f'<span class="cl-muted cl-tokens">{token_count(span.tokens, exact)}</span></div>'
        f'<small class="cl-muted">{escape(span.why)}</small></div>'
    )
