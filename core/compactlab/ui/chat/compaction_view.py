"""The compaction in force, before and after."""

from collections.abc import Sequence

import streamlit as st

from compactlab.palette import Thing, badge
from compactlab.text import counted, escape, plain, shorten
from compactlab.ui.chat.actions import button
from compactlab.ui.chat.chat import Chat
from compactlab.ui.chat.compactions import Compaction, in_force, undo

_MOST_VALUES = 40


def compaction_view(chat: Chat) -> None:
    if not chat.policy.summarizes:
        st.caption(
            f"The {plain(chat.policy.mode)} mode writes no summary. The Requests tab shows what each turn left out."
        )
        return
    compaction = in_force(chat)
    if compaction is None:
        st.caption(
            "Nothing is summarized yet. A summary is written when the budget runs out, or when you type /compact."
        )
        return
    about = "" if compaction.exact else "≈ "
    with st.container(horizontal=True, vertical_alignment="center"):
        st.html(
            f'<div class="cl-chat-change"><span class="cl-muted">{about}{compaction.before:,} →</span> '
            f'<b>{compaction.after:,}</b> <span class="cl-muted">tokens</span></div>'
        )
        button("Undo", undo, chat, icon=":material/undo:", disabled=chat.working)
    st.html(_account(compaction))
    for warning in compaction.warnings:
        st.warning(plain(warning), icon=":material/warning:")


def _account(compaction: Compaction) -> str:
    def facts(status: str) -> list[str]:
        return [f"{shorten(fact.text)} · #{fact.index + 1}" for fact in compaction.facts if fact.status == status]

    counts = badge(f"{counted(compaction.summarized, 'message')} summarized", "summary")
    counts += badge(f"{compaction.kept:,} kept word for word", "kept")
    focus = f" Focus: {shorten(compaction.focus, 200)}" if compaction.focus else ""
    return (
        f'<div class="cl-chat-account"><div class="cl-chat-chips">{counts}</div>'
        f'<small class="cl-muted">{escape(compaction.reason + focus)}</small>'
        + _values("Facts lost", facts("lost"), "lost", always=True, opened=True)
        + _values("Values that are not in the conversation", compaction.invented, "lost", opened=True)
        + _values("Facts kept", facts("kept"), "kept", always=True)
        + _values("Changed later", facts("outdated"), "outdated")
        + _values("Restored by the fact guard", compaction.restored, "summary")
        + f'<b>Summary</b><div class="cl-chat-summary cl-text">{escape(compaction.summary)}</div></div>'
    )


def _values(title: str, values: Sequence[str], thing: Thing, always: bool = False, opened: bool = False) -> str:
    if not values:
        return f'<div class="cl-chat-none"><b>{title}</b> {badge("0")}</div>' if always else ""
    shown = "".join(badge(shorten(value, 80), thing) for value in values[:_MOST_VALUES])
    more = badge(f"and {len(values) - _MOST_VALUES:,} more") if len(values) > _MOST_VALUES else ""
    return (
        f"<details{' open' if opened else ''}><summary><b>{title}</b> {badge(f'{len(values):,}', thing)}</summary>"
        f'<div class="cl-chat-chips">{shown}{more}</div></details>'
    )
