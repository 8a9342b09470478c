import streamlit as st

from compactlab.ui.chosen import conversation_picker
from compactlab.ui.errors import plain_errors
from compactlab.ui.samples import add_samples
from compactlab.ui.shell import set_up
from compactlab.ui.tune import STYLE
from compactlab.ui.tune.controls import sidebar
from compactlab.ui.tune.details import details
from compactlab.ui.tune.preview import preview_of
from compactlab.ui.tune.status import status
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
    st.button("Bring back the samples", on_click=plain_errors()(add_samples))
else:
    with right:
        question_picker(subject)
    preview = preview_of(subject, policy)
    scoreboard(preview)
    status(preview)
    budget_chart(preview)
    details(preview)
