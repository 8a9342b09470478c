"""The user's own required fields, each with what it matches in the conversation."""

import streamlit as st

from compactlab.engine.history import History
from compactlab.engine.policy import Policy, RequiredField
from compactlab.engine.quoting.required import find_required
from compactlab.errors import InputError
from compactlab.palette import badge
from compactlab.text import escape, shorten
from compactlab.ui.shared.errors import callback, show_error
from compactlab.ui.shared.working_policy import change_policy, working_policy
from compactlab.ui.tune.subject import Subject

_ERROR = "tune-field-error"
_MOST_MATCHES = 12


def required_fields(policy: Policy, subject: Subject | None) -> None:
    st.caption("A summary quotes every value that matches one of these fields, such as each order number.")
    for at, field in enumerate(policy.required_fields):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.html(f'<div class="cl-field"><b>{escape(field.name)}</b><code>{escape(field.pattern)}</code></div>')
            st.button(
                "Remove", key=f"tune-remove-field-{at}", type="tertiary", on_click=callback(_remove), args=(field,)
            )
        if subject:
            st.html(f'<div class="cl-chips cl-small">{_matches(subject, field)}</div>')
    with st.form("tune-field", border=False):
        st.text_input("Name", key="tune-field-name", placeholder="Order number")
        st.text_input(
            "Pattern",
            key="tune-field-pattern",
            placeholder=r"[A-Z]{2}-\d{5}",
            help="This is a regular expression. If it has a group in brackets, the first group is the value.",
        )
        st.form_submit_button("Add the field", on_click=callback(_add))
    if error := st.session_state.pop(_ERROR, None):
        show_error(error)


def _matches(subject: Subject, field: RequiredField) -> str:
    def find() -> list[str]:
        history = History(subject.conversation.messages)
        return [match.value for match in find_required(history.between(0, len(history)), [field])]

    try:
        values = subject.remembered(("matches", field), find)
    except InputError as error:
        return escape(str(error))
    if not values:
        return badge("No match in this conversation", "outdated")
    more = f"and {len(values) - _MOST_MATCHES:,} more" * (len(values) > _MOST_MATCHES)
    return "".join(badge(shorten(value, 30), "kept") for value in values[:_MOST_MATCHES]) + more


def _add() -> None:
    state = st.session_state
    field = {"name": state["tune-field-name"].strip(), "pattern": state["tune-field-pattern"]}
    try:
        change_policy(required_fields=[*working_policy().required_fields, field])
    except InputError as error:
        state[_ERROR] = str(error)
    else:
        state["tune-field-name"] = state["tune-field-pattern"] = ""


def _remove(field: RequiredField) -> None:
    change_policy(required_fields=[other for other in working_policy().required_fields if other != field])
