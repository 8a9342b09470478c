import streamlit as st

from compactlab.snippets import SNIPPETS
from compactlab.ui.export.loading import loader, notice
from compactlab.ui.export.policy_file import policy_file
from compactlab.ui.export.saved import saved_policies
from compactlab.ui.shared.page_parts import section
from compactlab.ui.shared.shell import page
from compactlab.ui.shared.working_policy import working_policy

with page("Export", "Download your policy. With the same messages and model, production builds the same contexts."):
    policy = working_policy()
    with st.container():
        notice()

    left, right = st.columns([13, 7], gap="large")
    with left:
        policy_file(policy)
        section("Run it", "Each of these reads the file that you download.")
        for tab, snippet in zip(st.tabs(list(SNIPPETS)), SNIPPETS.values(), strict=True):
            tab.code(snippet.text, language=snippet.language)
    with right:
        loader()
        saved_policies(policy)
