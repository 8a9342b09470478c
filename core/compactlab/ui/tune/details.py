"""The tabs under the chart. Only the open one is drawn."""

import json
from collections.abc import Callable
from typing import Any

import streamlit as st

from compactlab.engine.audit import visible_text
from compactlab.engine.context import Context
from compactlab.engine.policy import Policy
from compactlab.palette import badge
from compactlab.text import escape, file_name, printable, shorten
from compactlab.ui.tune import findings
from compactlab.ui.tune.preview import Preview
from compactlab.ui.tune.prompt import prompt
from compactlab.ui.tune.subject import change_subject
from compactlab.ui.tune.transcripts import side_by_side
from compactlab.ui.tune.widgets import bound, settings

_MOST_SHOWN = 100_000
_MOST_PASSAGES = 100


def details(preview: Preview) -> None:
    if (context := preview.context) is None:
        return
    flagged = len(preview.instructions)
    tabs: dict[str, Callable[[Preview, Context], None] | None] = {
        "Transcripts": side_by_side,
        "Facts": findings.facts,
        "Follow-ups": findings.answers if preview.answers else None,
        "Instructions": findings.instructions,
        "Summary prompt": prompt if Policy.applies("summary_prompt", preview.policy.mode) else None,
        "Knowledge": _knowledge,
        "Exact request": _request,
    }
    shown = {label: draw for label, draw in tabs.items() if draw}
    # Styled as tabs. The browser takes 20 ms longer over each rerun of a page with st.tabs.
    tab = st.segmented_control(
        "Details",
        list(shown),
        default="Transcripts",
        required=True,
        format_func=lambda tab: f"{tab} :orange-badge[{flagged:,}]" if flagged and tab == "Instructions" else tab,
        key="tune-tab",
        label_visibility="collapsed",
    )
    shown.get(tab, side_by_side)(preview, context)


def _knowledge(preview: Preview, context: Context) -> None:
    subject = preview.subject
    left, right = st.columns(2, gap="medium")
    left.text_area(
        "Knowledge passages",
        height=260,
        placeholder="Paste what retrieval would supply, the most important first, with an empty line between passages.",
        **bound("tune-knowledge", subject.knowledge, lambda text: change_subject(subject.entry, knowledge=text)),
    )
    with right:
        settings(preview.policy, "knowledge_tokens")
        st.caption("Each passage goes with the question whole, or not at all. Passages are not part of the policy.")
        sent = visible_text(context.messages).rpartition("<knowledge>")[2] if context.tokens.knowledge else ""
        lines = (
            f"{badge('sent', 'knowledge') if passage in sent else badge('no room', 'lost')} {escape(shorten(passage))}"
            for passage in subject.passages[:_MOST_PASSAGES]
        )
        st.html("<div>" + "".join(f'<div class="cl-line">{line}</div>' for line in lines) + "</div>")


def _request(preview: Preview, context: Context) -> None:
    conversation = preview.subject.conversation
    request: dict[str, Any] = {"messages": context.messages}
    if conversation.tools:
        request["tools"] = conversation.tools
    text = printable(json.dumps(request, ensure_ascii=False, indent=2))
    with st.container(horizontal=True, vertical_alignment="center"):
        note = "This is the body of the request, in OpenAI's chat format."
        if preview.stands_in or preview.built.how == "other_guard":
            note += " Its summary is a stand-in until you press Summarize."
        st.caption(note + f" The first {_MOST_SHOWN:,} characters are shown." * (len(text) > _MOST_SHOWN))
        name = file_name(conversation.title, "-request.json")
        st.download_button("Download", lambda: text, name, "application/json", icon=":material/download:")
    st.code(text[:_MOST_SHOWN], language=None, wrap_lines=True, height=620)
