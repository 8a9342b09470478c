import streamlit as st

from compactlab.lab.views import summaries
from compactlab.ui.compare.ask import ask_tab
from compactlab.ui.compare.grid_view import grid_tab
from compactlab.ui.compare.improve import improve_tab
from compactlab.ui.compare.probes import probes_tab
from compactlab.ui.compare.prompt_library import prompts_tab
from compactlab.ui.compare.summaries_view import summaries_tab
from compactlab.ui.shared.clients import warm_up
from compactlab.ui.shared.evidence import STYLE
from compactlab.ui.shared.evidence.tabs import tabs
from compactlab.ui.shared.shell import page

with page("Compare", "What do models answer after compaction, and which summary serves them best?"):
    st.html(STYLE)
    st.html(f"<style>{summaries.STYLE}</style>")

    tabs(
        "compare",
        {
            "Ask": ask_tab,
            "Grid": grid_tab,
            "Probes": probes_tab,
            "Summaries": summaries_tab,
            "Prompts": prompts_tab,
            "Improve my prompt": improve_tab,
        },
    )
    warm_up()
