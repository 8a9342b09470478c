"""The exact request behind any turn."""

import json

import streamlit as st

from compactlab.engine.display import Mark, message_html
from compactlab.palette import badge
from compactlab.text import escape, plain, shorten, token_count
from compactlab.ui.chat.chat import Chat
from compactlab.ui.chat.log import Span, TurnLog, log_at
from compactlab.ui.chat.thread import MARKS
from compactlab.ui.errors import show_error
from compactlab.ui.registry import resolve

_MARKS = MARKS | {
    "system": Mark("system", "system"),
    "kept": Mark("kept", "kept"),
    "pending": Mark("question", "question"),
}
_MOST_SHOWN = 200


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
    st.caption(plain(_figures(log)))
    st.html(
        f'<div class="cl-chat-account">{"".join(_span(span, log.exact) for span in log.spans[-_MOST_SHOWN:])}</div>'
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.html("<b>As sent</b>" if log.model else "<b>As a model would get it</b>")
        request = {"model": log.model, "messages": log.messages} if log.model else {"messages": log.messages}
        st.download_button(
            "JSON",
            lambda: json.dumps(request, ensure_ascii=False, indent=2).encode(errors="backslashreplace"),
            f"request-{position + 1}.json",
            "application/json",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
        )
    if len(log.messages) > _MOST_SHOWN:
        st.caption(f"The last {_MOST_SHOWN} of {len(log.messages):,} messages. The JSON holds them all.")
    st.html(
        "".join(
            message_html(message, number=number, anchor=f"sent-{number}", tokens=token_count(tokens, log.exact))
            for number, (message, tokens) in enumerate(zip(log.messages, log.tokens, strict=True), 1)
            if number > len(log.messages) - _MOST_SHOWN
        )
    )


def _figures(log: TurnLog) -> str:
    figures = [
        shorten(log.model) or "No model was called",
        f"{token_count(sum(log.tokens), log.exact)} by {log.tokenizer}",
    ]
    if log.usage:
        figures.append(f"the provider counted {log.usage.input_tokens:,} in and {log.usage.output_tokens:,} out")
    if log.finish:
        figures += [f"cost {resolve(log.model).cost_text(log.usage)}", f"{log.seconds:.1f} s"]
    return f"{' · '.join(figures)}. {log.reason}"


def _span(span: Span, exact: bool) -> str:
    mark = _MARKS[span.fate]
    numbers = f"#{span.stop}" if span.stop - span.start == 1 else f"#{span.start + 1}–{span.stop}"
    return (
        f'<div><div class="cl-head"><b>{numbers}</b>{badge(mark.label, mark.thing)}'
        f'<span class="cl-muted cl-tokens">{token_count(span.tokens, exact)}</span></div>'
        f'<small class="cl-muted">{escape(span.why)}</small></div>'
    )
