"""The sidebar: every key of the policy, the usual ones first, and each only in the modes where it has an effect."""

from collections.abc import Callable

import streamlit as st

from compactlab.engine.policy import MODES, Mode, Policy
from compactlab.ui.errors import SHOWN_ONCE, callback
from compactlab.ui.tune.model_controls import embedding, model_limits, summarizer, target_models
from compactlab.ui.tune.required import required_fields
from compactlab.ui.tune.subject import Subject, change_subject
from compactlab.ui.tune.widgets import TYPED, bound, settings
from compactlab.ui.working import change_policy, replace_policy, reset_policy, working_policy

_MODES: dict[Mode, tuple[str, str]] = {
    "single_turn": ("Single turn", "The question alone, with no history."),
    "last_n": ("Last N", "The last few messages only."),
    "window": ("Window", "The newest turns that fit the budget."),
    "summary": ("Summary", "Old turns summarized, recent ones kept."),
    "hybrid": ("Hybrid", "A summary, plus recall for the question."),
    "full": ("Full", "Everything, as the control."),
}
_UNDO = "tune-before-reset"


def sidebar(policy: Policy, subject: Subject | None) -> None:
    with st.sidebar, st.container(key="cl-controls", gap="xsmall"):
        st.pills(
            "Mode",
            MODES,
            format_func=lambda mode: _MODES[mode][0],
            required=True,
            **bound("policy-mode", policy.mode, lambda mode: change_policy(mode=mode)),
        )
        st.caption(_MODES[policy.mode][1])
        settings(policy, "history_tokens", "last_n", "min_rounds", "evict_share", "eviction")
        settings(policy, "keep_recent", "summary_tokens", "recall_tokens", "min_messages")
        if policy.summarizes:
            summarizer(policy)
        target_models(policy)
        if policy.summarizes:
            _tucked("When to compact", lambda: _triggers(policy, subject))
            _tucked("Required fields", lambda: required_fields(policy))
        if Policy.applies("embedding", policy.mode):
            _tucked("Vector recall", lambda: embedding(policy))
        _tucked("Window and counting", lambda: _window(policy))
        _footer()


def _tucked(label: str, draw: Callable[[], None]) -> None:
    expander = st.expander(label, type="compact", key=f"tune-{label}", on_change="rerun")
    if expander.open:
        with expander:
            draw()


def _triggers(policy: Policy, subject: Subject | None) -> None:
    st.caption("In production a history is compacted when it passes its budget, and on any trigger set here.")
    settings(policy, "trigger_tokens", "trigger_rounds", "trigger_corrections", "trigger_topic_change")
    if subject:
        st.toggle(
            "Preview the triggers",
            help="Show what production would send on the next turn, in place of /compact, which always compacts.",
            **bound("tune-automatic", not subject.now, lambda on: change_subject(subject.entry, now=not on)),
        )


def _window(policy: Policy) -> None:
    settings(policy, "context_window", "reply_tokens", "usable_share", "tokenizer")
    model_limits(policy)


def _footer() -> None:
    def reset() -> None:
        st.session_state[_UNDO] = working_policy()
        reset_policy()

    with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
        st.toggle("Type exact values", key=TYPED, persist_state="session")
        # It is offered once, so that it cannot undo later work as well.
        if earlier := st.session_state.pop(_UNDO, None):
            st.session_state[SHOWN_ONCE] = True
            st.button("Undo reset", type="tertiary", on_click=callback(replace_policy), args=(earlier,))
        else:
            st.button("Reset", type="tertiary", icon=":material/restart_alt:", on_click=callback(reset))
