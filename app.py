import streamlit as st

from compactlab.ui.chosen import conversation_picker
from compactlab.ui.errors import callback
from compactlab.ui.samples import add_samples
from compactlab.ui.shell import set_up
from compactlab.ui.tune import STYLE
from compactlab.ui.tune.controls import sidebar
from compactlab.ui.tune.details import details
from compactlab.ui.tune.preview import preview_of
from compactlab.ui.tune.status import progress, status
from compactlab.ui.tune.story import budget_chart, question_picker, scoreboard
from compactlab.ui.tune.subject import subject_of
from compactlab.ui.working import working_policy

set_up("Tune")
st.html(STYLE)

policy = working_policy()
left, right = st.columns([6, 5], vertical_alignment="bottom")
with left:
    entry = conversation_picker()
subject = subject_of(entry, policy) if entry else None
sidebar(policy, subject)

if subject is None:
    st.info("There is nothing to tune on. Load your own logs on the Conversations page.", icon=":material/forum:")
    st.button("Bring back the samples", on_click=callback(add_samples))
else:
    with right:
        question_picker(subject)
    story, running, evidence = st.container(), st.container(), st.container()
    with running:
        # Before the preview, so that a job that ends in between still brings a rerun.
        progress(subject)
    with st.container(key="cl-busy"), st.spinner("Compacting…"):
        preview = preview_of(subject, policy)
        preview.work_out()
    with story:
        scoreboard(preview)
        status(preview)
    with evidence:
        budget_chart(preview)
        details(preview)
