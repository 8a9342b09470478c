"""All of Tune that a slider changes."""

import streamlit as st

from compactlab.store.conversations import Entry
from compactlab.ui.chosen import chosen
from compactlab.ui.errors import plain_errors
from compactlab.ui.tune.budget_chart import budget_chart
from compactlab.ui.tune.details import details
from compactlab.ui.tune.preview import preview_of
from compactlab.ui.tune.redraw import RESULTS, sidebar_is_stale
from compactlab.ui.tune.status import progress, running_jobs, status
from compactlab.ui.tune.story import scoreboard
from compactlab.ui.tune.subject import subject_of
from compactlab.ui.working import working_policy


@st.fragment(key=RESULTS)
@plain_errors()
def results(entry: Entry) -> None:
    policy = working_policy()
    if chosen() != entry or sidebar_is_stale(policy):
        st.rerun()
    subject = subject_of(entry, policy)
    running = running_jobs(subject)  # Before the preview, so that a job that ends in between still brings a rerun.
    preview = preview_of(subject, policy)
    preview.work_out()
    scoreboard(preview)
    with st.container(key="cl-status", gap="xsmall"):
        status(preview)
        progress(running)
    budget_chart(preview)
    details(preview)
