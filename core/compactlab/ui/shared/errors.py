"""Errors in plain words, in place of Streamlit's blank notice."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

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

    As `@plain_errors()` it belongs on callbacks, fragments and dialogs, which run outside the page's frame.
    """
    try:
        yield
    except CompactlabError as error:
        show_error(error)


def callback(action: Callable[..., object]) -> Callable[..., None]:
    """A widget's callback, after which the whole page is due, with the error if there was one of ours."""

    def run(*arguments: object, **named: object) -> None:
        try:
            action(*arguments, **named)
        except CompactlabError as error:
            st.session_state[_FROM_CALLBACK] = str(error)
        # An action that reruns one fragment itself does not get this far.
        st.session_state.setdefault(_FROM_CALLBACK, "")

    return run


def whole_page_is_due() -> bool:
    """Whether a callback has run since the page was drawn. A fragment that holds such a widget must then rerun it."""
    return _FROM_CALLBACK in st.session_state


def after_callbacks() -> None:
    # The container is always there, so that an error does not move every later element to another place.
    with st.container():
        if error := st.session_state.pop(_FROM_CALLBACK, None):
            show_error(error)
