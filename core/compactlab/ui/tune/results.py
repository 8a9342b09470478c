"""All of Tune that a slider changes."""

import streamlit as st

from compactlab.store.conversations import Entry
from compactlab.ui.shared.chosen_conversation import chosen
from compactlab.ui.shared.errors import plain_errors, whole_page_is_due
from compactlab.ui.shared.working_policy import working_policy
from compactlab.ui.tune.budget_chart import budget_chart
from compactlab.ui.tune.details import details
from compactlab.ui.tune.overrides import Slots, show_overrides
from compactlab.ui.tune.paid_buttons import forget_clicks, progress, running_jobs
from compactlab.ui.tune.previewing import preview_of
from compactlab.ui.tune.redraw import RESULTS, sidebar_is_stale
from compactlab.ui.tune.replaying import pause_replays
from compactlab.ui.tune.status import status
from compactlab.ui.tune.story import scoreboard
from compactlab.ui.tune.subject import subject_of
from compactlab.ui.tune.timeline_view import timeline_view


@st.fragment(key=RESULTS)
@plain_errors()
def results(entry: Entry, slots: Slots) -> None:
    policy = working_policy()
    if whole_page_is_due() or chosen() != entry or sidebar_is_stale(policy):
        st.rerun()
    subject = subject_of(entry)
    pause_replays()
    running = running_jobs(subject)  # Before the preview, so that a job that ends in between still brings a rerun.
    preview = preview_of(subject, policy)
    preview.work_out()
    show_overrides(preview, slots)
    timeline_view(preview)  # First, so that nothing above its slider changes height while it is moved.
    scoreboard(preview)
    with st.container(key="cl-status", gap="xsmall"):
        status(preview)
        forget_clicks()
        progress(running)
    budget_chart(preview)
    details(preview)
