"""A slider's move redraws the results alone, wherever the rest of the page is sure to stay as it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from compactlab.engine.policy import Policy
from compactlab.ui.shared.errors import SHOWN_ONCE
from compactlab.ui.shared.working_policy import change_policy, working_policy

RESULTS = "tune-results"
_SHOWN = "tune-policy-shown"


@contextmanager
def quick_moves(policy: Policy) -> Iterator[None]:
    """Goes around a page that draws the fragment RESULTS. One that is cut short, or shows a notice, is drawn again."""
    st.session_state[_SHOWN] = None
    yield
    if not st.session_state.pop(SHOWN_ONCE, False):
        st.session_state[_SHOWN] = policy


def sidebar_is_stale(policy: Policy) -> bool:
    """Whether another tab has changed the policy since the sidebar was drawn."""
    return st.session_state.get(_SHOWN) not in (None, policy)


def slide(**change: Any) -> None:
    current = st.session_state.get(_SHOWN) == working_policy()
    policy = change_policy(**change)
    if current:
        st.session_state[_SHOWN] = policy
        st.rerun(RESULTS)
