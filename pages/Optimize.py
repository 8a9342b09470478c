import streamlit as st

from compactlab.ui.optimize.replay import replay_tab
from compactlab.ui.optimize.search_view import search_tab
from compactlab.ui.shared.evidence import STYLE
from compactlab.ui.shared.evidence.tabs import tabs
from compactlab.ui.shared.shell import page

with page("Optimize", "Find the cheapest policy that keeps what your conversations need."):
    st.html(STYLE)

    tabs("optimize", {"Search": search_tab, "Replay": replay_tab})
