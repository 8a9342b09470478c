"""Small displays that several pages share."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from compactlab.display.messages import message_html
from compactlab.models.calls import ChatMessage
from compactlab.store.conversations import Entry
from compactlab.text import counted, escape, plain, shorten
from compactlab.ui.shared.errors import callback
from compactlab.ui.shared.samples import add_samples
from compactlab.ui.shared.shell import PAGES, PageName

_MOST_MESSAGES = 150


def section(title: str, hint: str = "") -> None:
    st.html(f'<div class="cl-subhead"><h2>{escape(title)}</h2><span class="cl-muted">{escape(hint)}</span></div>')


def facts(values: dict[str, str]) -> None:
    parts = (f"<div><dt>{escape(name)}</dt><dd>{escape(value)}</dd></div>" for name, value in values.items())
    st.html(f'<dl class="cl-facts">{"".join(parts)}</dl>')


def steps(explained: dict[str, str]) -> None:
    """What a page will do, in place of results that it does not have yet."""
    parts = (f'<div><b>{title}</b><span class="cl-muted">{text}</span></div>' for title, text in explained.items())
    st.html(f'<div class="cl-steps">{"".join(parts)}</div>')


def link(page: PageName, label: str) -> None:
    st.page_link(PAGES[page].file, label=f":primary[{label}]", icon=PAGES[page].icon)


def no_conversations(advice: str = "Load your logs on the Conversations page.") -> None:
    st.info(f"There are no conversations. {advice}", icon=":material/forum:")
    st.button("Bring back the samples", on_click=callback(add_samples))


def entry_label(entry: Entry, *details: str) -> str:
    """Two lines of Markdown, for a button in a list that style.css draws as rows."""
    about = " · ".join([counted(entry.length, "message"), *details])
    return f"{plain(shorten(entry.title))}  \n:small[:gray[{about}]]"


def json_download(label: str, value: Callable[[], Any], name: str, key: str | None = None) -> None:
    def text() -> bytes:
        # A lone surrogate becomes its JSON escape.
        return json.dumps(value(), ensure_ascii=False, indent=2).encode(errors="backslashreplace")

    icon = ":material/download:"
    st.download_button(label, text, name, "application/json", key=key, on_click="ignore", type="tertiary", icon=icon)


def request_messages(messages: Sequence[ChatMessage], tokens: Sequence[str] = (), height: str = "none") -> None:
    """The end of a request, to stand under its JSON download."""
    if len(messages) > _MOST_MESSAGES:
        st.caption(f"The last {_MOST_MESSAGES} of {len(messages):,} messages. The JSON holds them all.")
    html = "".join(
        message_html(messages[index], number=index + 1, tokens=tokens[index] if tokens else "")
        for index in range(len(messages))[-_MOST_MESSAGES:]
    )
    st.html(f'<div class="cl-transcript" tabindex="0" style="max-height:{height}">{html}</div>')
