"""Errors in plain words, in place of Streamlit's blank notice."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from compactlab.errors import CompactlabError
from compactlab.text import plain
from compactlab.ui.shared.wording import for_the_screen, without_patterns

SHOWN_ONCE = "shown-once"
"""A key of the session's state, set while the page holds something that the next rerun should clear away."""
_FROM_CALLBACK = "callback-error"


def show_error(error: BaseException | str, *, in_a_file: bool = False) -> None:
    """A policy's keys are given the titles of their controls, unless the error is `in_a_file` that has those keys."""
    st.session_state[SHOWN_ONCE] = True
    st.error(plain((without_patterns if in_a_file else for_the_screen)(str(error))), icon=":material/error:")


@contextmanager
def plain_errors() -> Iterator[None]:
    """Shows one of our errors where it happens, and lets the page go on.

    As `@plain_errors()` it belongs on callbacks, fragments and dialogs, which run without the page's set-up call.
    """
    try:
        yield
    except CompactlabError as error:
        show_error(error)


def callback(action: Callable[..., object]) -> Callable[..., None]:
    """A widget's callback, after which the whole page is drawn again, with the error if there was one of ours."""

    def run(*arguments: object, **named: object) -> None:
        try:
            action(*arguments, **named)
        except CompactlabError as error:
            st.session_state[_FROM_CALLBACK] = str(error)
        if in_fragment_rerun():
            st.rerun()

    return run


def show_callback_error() -> None:
    # The container is always there, so that an error does not move every later element to another place.
    with st.container():
        if error := st.session_state.pop(_FROM_CALLBACK, None):
            show_error(error)


def in_fragment_rerun() -> bool:
    context = get_script_run_ctx()
    return bool(context and context.fragment_ids_this_run)


def explain_uncaught_errors() -> None:
    """For the rest of this run, one of our errors ends the page with its own message."""
    if context := get_script_run_ctx():
        context.on_script_error = _explain


def _explain(error: Exception) -> bool:
    if isinstance(error, CompactlabError):
        show_error(error)
    return isinstance(error, CompactlabError)
