"""Asks what a reader could not tell: which columns, which speakers or which date order."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from compactlab.formats import AmbiguousColumnsError, Columns
from compactlab.text import escape, plain, printable, shorten

_PARTS = {
    "A message": {"role": "Speaker", "content": "Text"},
    "An exchange": {"user": "Question", "assistant": "Reply"},
}
_OPTIONAL = {"conversation": "Conversation id", "timestamp": "Time", "model": "Model"}
_DATES = {"day-first": "1 February (day first)", "month-first": "January 2 (month first)"}


def column_picker(question: AmbiguousColumnsError, *, key: str, on_skip: Callable[[], None]) -> Columns | None:
    """The choices, once the user confirms them."""
    st.caption(plain(str(question)))
    if question.preview:
        head = "".join(f"<th>{escape(header)}</th>" for header in question.headers)
        rows = ("".join(f"<td>{escape(shorten(cell))}</td>" for cell in row) for row in question.preview[:5])
        st.html(f'<div class="cl-table"><table><tr>{head}</tr><tr>{"</tr><tr>".join(rows)}</tr></table></div>')
    choices = {"columns": _columns, "speakers": _speakers, "dates": _dates}[question.needs](question, key)
    with st.container(horizontal=True):
        confirmed = st.button("Import with these choices", type="primary", disabled=choices is None)
        st.button("Skip this file", on_click=on_skip)
    return replace(question.guess, **choices) if confirmed and choices else None


def _columns(question: AmbiguousColumnsError, key: str) -> dict[str, Any] | None:
    guess, headers = question.guess, [header for header in question.headers if header]
    default = "An exchange" if guess.user or guess.assistant else "A message"
    layout = st.segmented_control("Each row is", list(_PARTS), default=default, required=True, key=f"{key}-layout")
    choices: dict[str, Any] = {name: "" for part in _PARTS.values() for name in part}
    with st.container(horizontal=True):
        for name, label in (_PARTS[layout] | _OPTIONAL).items():
            options = ["", *headers]
            choices[name] = st.selectbox(
                label,
                options,
                options.index(getattr(guess, name)) if getattr(guess, name) in options else 0,
                format_func=lambda header: printable(header) or "(none)",
                key=f"{key}-{name}",
            )
    needed = {choices[name] for name in _PARTS[layout]}
    return choices if len(needed - {""}) == 2 else None


def _speakers(question: AmbiguousColumnsError, key: str) -> dict[str, Any] | None:
    guess, speakers = question.guess, question.speakers
    users = st.multiselect(
        "Which of these is the user? The others are the assistant.",
        speakers,
        [name for name in guess.user_names if name in speakers],
        format_func=printable,
        key=f"{key}-users",
    )
    # The unknown names may all be agents, beside a user whose name was understood.
    if not users and not st.checkbox("None of them is the user", key=f"{key}-none"):
        return None
    return {
        "user_names": (*(name for name in guess.user_names if name not in speakers), *users),
        "assistant_names": (
            *(name for name in guess.assistant_names if name not in speakers),
            *(name for name in speakers if name not in users),
        ),
    }


def _dates(question: AmbiguousColumnsError, key: str) -> dict[str, Any] | None:
    order = st.radio("In this file 01/02 means", _DATES, None, format_func=_DATES.__getitem__, key=f"{key}-dates")
    return {"dates": order} if order else None
