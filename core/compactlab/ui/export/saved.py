"""Policies saved under a name."""

import streamlit as st

from compactlab.engine.policy import Policy
from compactlab.lab.naming import describe
from compactlab.palette import badge
from compactlab.store import open_store
from compactlab.text import escape, file_name, plain, shorten
from compactlab.ui.export.loading import use
from compactlab.ui.shared.errors import callback, plain_errors
from compactlab.ui.shared.page_parts import section
from compactlab.ui.shared.working_policy import working_policy

_NAME = "export-name"
_PAGE = 5


def saved_policies(working: Policy) -> None:
    section("Saved policies")
    _save_form(working)
    names = open_store().policies.names()
    if not names:
        st.caption("Save this policy under a name. You can then come back to it, or run it in a grid on Compare.")
    rows, pages = st.container(gap="xsmall"), -(-len(names) // _PAGE)
    page = st.pagination(pages, key=f"export-page-{pages}") if pages > 1 else 1
    for name in names[(page - 1) * _PAGE : page * _PAGE]:
        with rows, plain_errors():
            if policy := open_store().policies.get(name):
                _row(name, policy, in_use=policy == working)


def _save_form(working: Policy) -> None:
    policies = open_store().policies
    with st.form("export-save", border=False), st.container(horizontal=True, vertical_alignment="center"):
        name = st.text_input("Name", key=_NAME, placeholder="A name for this policy", label_visibility="collapsed")
        submitted = st.form_submit_button("Save", icon=":material/bookmark_add:")
    if not submitted:
        return
    with plain_errors():
        if name.strip() in policies.names():
            with st.container(horizontal=True, vertical_alignment="center"):
                st.warning(f"“{plain(shorten(name))}” is saved already.")
                st.button(
                    "Replace it", on_click=callback(lambda: policies.save(name, working_policy(), overwrite=True))
                )
        else:
            policies.save(name, working)


def _row(name: str, policy: Policy, in_use: bool) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center", wrap=False):
        st.html(
            f'<div class="cl-saved"><b>{escape(shorten(name))}</b> {badge("in use", "kept") if in_use else ""}'
            f'<div class="cl-muted">{escape(describe(policy))}</div></div>'
        )
        st.button("Use", key=f"export-use-{name}", disabled=in_use, on_click=callback(use), args=(policy, name))
        with st.popover("More", type="tertiary", key=f"export-more-{name}"):
            st.download_button(
                "Download",
                policy.dumps(),
                file_name(name, ".json"),
                "application/json",
                key=f"export-download-{name}",
                icon=":material/download:",
                type="tertiary",
                on_click="ignore",
            )
            st.button(
                "Delete for good",
                key=f"export-delete-{name}",
                icon=":material/delete:",
                type="tertiary",
                on_click=callback(open_store().policies.delete),
                args=(name,),
            )
