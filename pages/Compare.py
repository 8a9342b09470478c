import streamlit as st

from compactlab.ui.clients import warm_up
from compactlab.ui.compare.ask import ask_tab
from compactlab.ui.compare.grid_view import grid_tab
from compactlab.ui.compare.probes import probes_tab
from compactlab.ui.evidence import STYLE
from compactlab.ui.evidence.tabs import tabs
from compactlab.ui.shell import set_up

set_up("Compare", "What do models answer after compaction, and why do they miss?")
st.html(STYLE)

tabs("compare", {"Ask": ask_tab, "Grid": grid_tab, "Probes": probes_tab})
warm_up()
