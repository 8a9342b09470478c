import streamlit as st

from compactlab.ui.shared.chosen_conversation import conversation_picker
from compactlab.ui.shared.page_parts import no_conversations
from compactlab.ui.shared.shell import page
from compactlab.ui.shared.working_policy import working_policy
from compactlab.ui.tune import STYLE
from compactlab.ui.tune.controls import sidebar
from compactlab.ui.tune.redraw import quick_moves
from compactlab.ui.tune.results import results
from compactlab.ui.tune.story import question_picker
from compactlab.ui.tune.subject import subject_of

with page("Tune"):
    st.html(STYLE)

    policy = working_policy()
    with quick_moves(policy):
        left, right = st.columns([6, 5], vertical_alignment="bottom")
        with left:
            entry = conversation_picker()
        subject = subject_of(entry) if entry else None
        slots = sidebar(policy, subject)
        if subject is None:
            no_conversations()
            st.stop()
        with right:
            question_picker(subject)
        results(subject.entry, slots)
