"""Handing a policy that Optimize found to the grid's form on Compare."""

import streamlit as st

from compactlab.engine.policy import Policy
from compactlab.store import open_store
from compactlab.ui.shared.model_registry import model_labels

FOUND = "From Optimize"
_STORED, _WAITING = "optimized_policy", "grid-offer"


def offer(policy: Policy, conversations: list[int]) -> None:
    open_store().settings.put(_STORED, policy.model_dump())
    st.session_state[_WAITING] = {
        "grid-policies": [FOUND],
        "grid-conversations": conversations,
        "grid-models": list(model_labels()),
    }


def take_offer() -> bool:
    """Fills the form in if an offer is waiting, and says whether one was."""
    fields = st.session_state.pop(_WAITING, {})
    st.session_state.update(fields)
    return bool(fields)


def found_policy() -> Policy | None:
    found = open_store().settings.get(_STORED)
    return Policy.parse(found) if found else None
