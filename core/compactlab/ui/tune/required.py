"""The user's own required fields."""

import streamlit as st

from compactlab.engine.policy import Policy
from compactlab.errors import InputError
from compactlab.text import escape
from compactlab.ui.errors import callback, show_error
from compactlab.ui.working import change_policy

_ERROR = "tune-field-error"


def required_fields(policy: Policy) -> None:
    fields = policy.required_fields
    st.caption("Values that every summary must hold if the conversation does.")
    for at, field in enumerate(fields):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.html(f'<div class="cl-field"><b>{escape(field.name)}</b><code>{escape(field.pattern)}</code></div>')
            st.button(
                "Remove",
                key=f"tune-remove-field-{at}",
                type="tertiary",
                on_click=callback(change_policy),
                kwargs={"required_fields": fields[:at] + fields[at + 1 :]},
            )

    def add() -> None:
        state = st.session_state
        field = {"name": state["tune-field-name"].strip(), "pattern": state["tune-field-pattern"]}
        try:
            change_policy(required_fields=[*fields, field])
        except InputError as error:
            state[_ERROR] = str(error).replace(f"required_fields.{len(fields)}.", "")
        else:
            state["tune-field-name"] = state["tune-field-pattern"] = ""

    with st.form("tune-field", border=False):
        st.text_input("Name", key="tune-field-name", placeholder="Order number")
        st.text_input(
            "Pattern",
            key="tune-field-pattern",
            placeholder=r"[A-Z]{2}-\d{5}",
            help="A regular expression. Its first group, if any, is the value.",
        )
        st.form_submit_button("Add the field", on_click=callback(add))
    if error := st.session_state.pop(_ERROR, None):
        show_error(error)
