"""Errors in plain words, in place of Streamlit's blank notice."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from compactlab.errors import CompactlabError
from compactlab.text import plain


def show_error(error: BaseException | str) -> None:
    st.error(plain(str(error)), icon=":material/error:")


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
    """A widget's callback that shows our errors and drops the action's result."""

    @plain_errors()
    def run(*arguments: object, **named: object) -> None:
        action(*arguments, **named)

    return run


def explain_uncaught_errors() -> None:
    """For the rest of this run, one of our errors ends the page with its own message."""
    if context := get_script_run_ctx():
        context.on_script_error = _explain


def _explain(error: Exception) -> bool:
    if isinstance(error, CompactlabError):
        show_error(error)
    return isinstance(error, CompactlabError)
