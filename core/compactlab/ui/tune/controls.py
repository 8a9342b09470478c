"""The sidebar: every key of the policy, the usual ones first, and each only where it can have an effect."""

from collections.abc import Callable

import streamlit as st

from compactlab.engine.policy import MODES, Mode, Policy
from compactlab.text import printable
from compactlab.ui.shared.errors import SHOWN_ONCE, callback
from compactlab.ui.shared.working_policy import change_policy, choices, reset_policy, restore
from compactlab.ui.tune.model_controls import embedding, model_limits, summarizer, target_models
from compactlab.ui.tune.overrides import Slots
from compactlab.ui.tune.required import required_fields
from compactlab.ui.tune.subject import Subject
from compactlab.ui.tune.widgets import TYPED, bound, described, settings

_MODES: dict[Mode, tuple[str, str]] = {
    "single_turn": ("Single turn", "The question is sent alone, with no history."),
    "last_n": ("Last N", "Only the last few messages are sent."),
    "window": ("Window", "The newest turns are sent, as many as fit."),
    "summary": ("Summary", "Old turns are summarized, and recent ones kept."),
    "hybrid": ("Hybrid", "Old turns are summarized, and quoted again when a question needs them."),
    "full": ("Full", "Everything is sent. Use it as the control."),
}
_UNDO = "tune-before-reset"


def sidebar(policy: Policy, subject: Subject | None) -> Slots:
    """Returns the places for notes that depend on the result."""
    with st.sidebar, st.container(key="cl-controls", gap="xsmall"):
        st.pills(
            "Mode",
            MODES,
            format_func=lambda mode: _MODES[mode][0],
            required=True,
            **bound("policy-mode", policy.mode, lambda mode: change_policy(mode=mode), "default"),
        )
        st.caption(_MODES[policy.mode][1])
        _cutting(policy)
        slots = _summarizing(policy, subject) if policy.summarizes else {}
        target_models(policy)
        tools = subject.tool_names if subject else []
        in_use = tools or policy.keep_tools or policy.old_results != Policy().old_results
        if in_use and Policy.applies("keep_tools", policy.mode):
            _tucked("Tool results", lambda: _tool_results(policy, tools))
        if policy.summarizes:
            _tucked("When to compact", lambda: _triggers(policy))
            _tucked("Required fields", lambda: required_fields(policy, subject))
        if Policy.applies("embedding", policy.mode):
            _tucked("Vector recall", lambda: embedding(policy))
        _tucked("Window and counting", lambda: _window(policy))
        _footer()
    return slots


def _cutting(policy: Policy) -> None:
    settings(policy, "history_tokens")
    if policy.mode == "single_turn":
        st.caption("In this mode the budget applies only to the tool steps of an agent's turn.")
    settings(policy, "last_n", "evict_share", "eviction", "min_rounds")
    if policy.mode == "window":
        st.caption("This applies only if “Free at each cut” is above 0%, or “Drop first” is Priority.")


def _summarizing(policy: Policy, subject: Subject | None) -> Slots:
    settings(policy, "keep_recent")
    slots = {"keep_recent": st.empty()}
    settings(policy, "summary_tokens", "recall_tokens")
    settings(policy, "min_messages", past=subject.entry.length + 1 if subject else 0)
    st.caption("With fewer messages than this, /compact and the triggers do nothing. The budget still applies.")
    slots["min_messages"] = st.empty()
    summarizer(policy)
    return slots


def _tucked(label: str, draw: Callable[[], None]) -> None:
    expander = st.expander(label, type="compact", key=f"tune-{label}", on_change="rerun")
    if expander.open:
        with expander:
            draw()


def _tool_results(policy: Policy, tools: list[str]) -> None:
    st.caption("When an agent's history passes its budget, the results of its old steps shrink first.")
    settings(policy, "old_results")
    st.multiselect(
        options=list(dict.fromkeys([*map(printable, tools), *policy.keep_tools])),
        placeholder="Choose or type a tool",
        accept_new_options=True,
        select_all=False,
        **described("keep_tools"),
        **bound(
            "policy-keep_tools",
            list(dict.fromkeys(policy.keep_tools)),
            lambda names: change_policy(keep_tools=[name.strip() for name in names if name.strip()]),
            "default",
        ),
    )


def _triggers(policy: Policy) -> None:
    st.caption("A history is compacted when it passes its budget. It is also compacted on any trigger set here.")
    settings(policy, "trigger_tokens", "trigger_rounds", "trigger_corrections", "trigger_topic_change")


def _window(policy: Policy) -> None:
    settings(policy, "context_window", "reply_tokens", "usable_share")
    st.caption("These change the context only when the window is too small for the whole history budget.")
    settings(policy, "tokenizer")
    model_limits(policy)


def _footer() -> None:
    def reset() -> None:
        st.session_state[_UNDO] = choices()
        reset_policy()

    with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
        st.toggle("Type exact values", key=TYPED, persist_state="session")
        # It is offered once, so that it cannot undo later work as well.
        if (earlier := st.session_state.pop(_UNDO, None)) is not None:
            st.session_state[SHOWN_ONCE] = True
            st.button("Undo reset", type="tertiary", on_click=callback(restore), args=(earlier,))
        else:
            st.button("Reset", type="tertiary", icon=":material/restart_alt:", on_click=callback(reset))
