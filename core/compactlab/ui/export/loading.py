"""Putting a policy on the sliders. One from a file must first show where it would send data and keys."""

import streamlit as st
from pydantic_core import PydanticSerializationError

from compactlab.engine.policy import Policy
from compactlab.errors import InputError
from compactlab.models.calls import Endpoint
from compactlab.text import plain, shorten
from compactlab.ui.shared.errors import callback, show_error
from compactlab.ui.shared.page_parts import section
from compactlab.ui.shared.working_policy import choices, replace_policy, restore

_UPLOADS, _WAITING, _USED, _ERROR = "export-uploads", "export-waiting", "export-used", "export-error"


def destinations(policy: Policy) -> dict[str, Endpoint]:
    """By title, the settings that name a URL or a key's variable, whether or not the mode uses them now.

    litellm also takes a URL inside some providers' model names.
    """
    return {
        str(Policy.model_fields[key].title): value
        for key, value in policy
        if isinstance(value, Endpoint) and (value.api_base or value.api_key_env or "://" in value.model)
    }


def use(policy: Policy, name: str) -> None:
    earlier = choices()
    replace_policy(policy)
    st.session_state[_USED] = name, earlier
    st.session_state.pop(_WAITING, None)


def loader() -> None:
    key = f"export-upload-{st.session_state.get(_UPLOADS, 0)}"
    section("Load a policy")
    st.container(key="cl-load").file_uploader(
        "Policy file",
        key=key,
        max_upload_size=1,
        on_change=callback(_read),
        args=(key,),
        label_visibility="collapsed",
    )
    if error := st.session_state.pop(_ERROR, None):
        show_error(error, in_a_file=True)
    if waiting := st.session_state.get(_WAITING):
        _ask(*waiting)


def notice() -> None:
    """Shown for one run, so that Undo cannot take later work with it."""
    if used := st.session_state.pop(_USED, None):
        name, earlier = used
        with st.container(horizontal=True, vertical_alignment="center"):
            st.success(f"“{plain(shorten(name))}” is now on the sliders.", icon=":material/check:")
            st.button("Undo", on_click=callback(restore), args=(earlier,))


def _read(key: str) -> None:
    state = st.session_state
    if (file := state[key]) is None:
        return
    # A new key empties the uploader, so that the same file can be loaded again.
    state[_UPLOADS] = state.get(_UPLOADS, 0) + 1
    state.pop(_WAITING, None)
    try:
        policy = Policy.loads(file.getvalue())
        policy.dumps()  # Half a surrogate pair in a name is valid JSON, but could never be written again.
    except (InputError, PydanticSerializationError) as error:
        state[_ERROR] = f"{file.name} was not loaded. {error}"
        return
    if destinations(policy):
        state[_WAITING] = policy, file.name
    else:
        use(policy, file.name)


def _ask(policy: Policy, name: str) -> None:
    with st.container(border=True):
        st.warning(
            f"“{plain(shorten(name))}” would send your conversations here. It is not in use yet.",
            icon=":material/shield:",
        )
        for title, endpoint in destinations(policy).items():
            unnamed = "none" if endpoint.api_base else "the provider's usual one"
            lines = {
                title: endpoint.model,
                "URL": endpoint.api_base or "decided by the model's name",
                "Key sent": f"the value of {endpoint.api_key_env}" if endpoint.api_key_env else unnamed,
            }
            # In ASCII, so that a look-alike letter, a line break or a change of direction cannot disguise a host.
            shown = (f"{label}: {value.encode('unicode_escape').decode()}" for label, value in lines.items())
            st.code("\n".join(shown), language=None, wrap_lines=True)
        with st.container(horizontal=True):
            st.button("Accept and load", on_click=callback(use), args=(policy, name))
            st.button("Discard", on_click=lambda: st.session_state.pop(_WAITING, None))
