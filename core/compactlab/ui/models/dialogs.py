"""The dialogs that edit and remove a model."""

from dataclasses import replace

import streamlit as st

from compactlab.models.catalog import model_info
from compactlab.store import open_store
from compactlab.store.models import SavedModel
from compactlab.text import counted, plain, printable, shorten
from compactlab.ui.models.fields import effort_input, window_input, with_key
from compactlab.ui.models.saving import ModelForm, remove_model, save_model
from compactlab.ui.shared import jobs
from compactlab.ui.shared.errors import plain_errors

TEST_JOB = "model-test"
_OPEN, _KEY_LEFT = "model-dialog", "model-key-left-behind"
_PRICE_FIELDS = {"input": "Input price", "output": "Output price", "cache_read": "Cached input"}


def open_editor(id: str) -> None:
    # Kept in the session, since a dialog would otherwise close when a test ends and the page reruns.
    st.session_state[_OPEN] = id, "edit"


def show_dialogs(saved: SavedModel) -> None:
    """Draws this model's dialog if it is open, and what the last one has to report."""
    if st.session_state.get(_OPEN) == (saved.id, "edit"):
        _edit(saved)
    elif st.session_state.get(_OPEN) == (saved.id, "remove"):
        _confirm_removal(saved)
    elif st.session_state.get(_KEY_LEFT) == saved.id:
        st.info(
            "The old server's key is not sent to the new URL. If this server needs a key, give it under Edit.",
            icon=":material/key:",
        )


def _close() -> None:
    st.session_state.pop(_OPEN, None)


def _finish(saved: SavedModel) -> None:
    jobs.forget(TEST_JOB, saved.id)
    _close()
    st.rerun()


@st.dialog("Edit model", width="medium", on_dismiss=_close)
@plain_errors()
def _edit(saved: SavedModel) -> None:
    with st.form(f"edit-{saved.id}", border=False):
        form = _fields(saved, f"edit-{saved.id}")
        with st.container(horizontal=True, vertical_alignment="center"):
            save = st.form_submit_button("Save", type="primary")
            st.space("stretch")
            forget = saved.counted and st.form_submit_button("Reset the token correction", type="tertiary")
            remove = st.form_submit_button("Remove model", type="tertiary", icon=":material/delete:")
    if save:
        endpoint = save_model(form, saved)
        left_behind = saved.endpoint.api_key_env and not endpoint.api_key_env and form.key_variable
        st.session_state[_KEY_LEFT] = left_behind and saved.id
        _finish(saved)
    elif forget:
        open_store().models.forget_usage(saved.id)
        _finish(saved)
    elif remove:
        st.session_state[_OPEN] = saved.id, "remove"
        st.rerun()


def _fields(saved: SavedModel, key: str) -> ModelForm:
    endpoint, info = saved.endpoint, model_info(saved.endpoint.model)
    label = st.text_input("Label", printable(saved.label))
    url = st.text_input("URL", endpoint.api_base or "", placeholder="The provider's own")
    form = with_key(ModelForm(endpoint.model, label, url, key_variable=endpoint.api_key_env or ""), key)
    with st.container(horizontal=True):
        window = window_input(key, endpoint.context_window, info.context_window)
        effort = effort_input(key, endpoint.reasoning_effort)
    with st.container(horizontal=True):
        prices = [
            st.number_input(
                title,
                min_value=0.0,
                value=None if (own := getattr(saved.prices, part, None)) is None else float(own),
                format="%g",
                placeholder=str(getattr(info.prices, part, None) or "unknown"),
            )
            for part, title in _PRICE_FIELDS.items()
        ]
    st.caption("Prices are US dollars for a million tokens. An empty field takes the catalog's value.")
    form = replace(form, context_window=window, reasoning_effort=effort)
    return replace(form, input_price=prices[0], output_price=prices[1], cached_price=prices[2])


@st.dialog("Remove this model?", on_dismiss=_close)
@plain_errors()
def _confirm_removal(saved: SavedModel) -> None:
    st.markdown(f"**{plain(shorten(saved.label))}** will be removed, with its settings.")
    if chats := open_store().chats.count_using(saved.id):
        st.markdown(
            f"It answers in {counted(chats, 'chat')}. No message is deleted. "
            "A chat that has lost its model sends nothing until you choose another."
        )
    with st.container(horizontal=True):
        if st.button("Remove", type="primary", icon=":material/delete:"):
            remove_model(saved)
            _finish(saved)
        if st.button("Keep it"):
            _close()
            st.rerun()
