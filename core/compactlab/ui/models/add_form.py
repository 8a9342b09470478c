"""The forms that add a model.

Each is an `st.form`, which sends every field with the click. Outside one, a key that is followed by Tab is never sent.
"""

from dataclasses import replace

import streamlit as st

from compactlab.errors import InputError
from compactlab.models.providers import LOCAL_SERVERS, PROVIDERS
from compactlab.ui.models.fields import effort_input, key_input, window_input, with_key
from compactlab.ui.models.saving import ModelForm, save_model
from compactlab.ui.shared.errors import plain_errors
from compactlab.ui.shared.model_registry import my_models
from compactlab.ui.shared.page_parts import section

_ADDED = "models-added"


def add_model() -> None:
    section("Add a model")
    # A new round of keys empties the fields, and drops a typed key from the browser.
    round_ = st.session_state.setdefault(_ADDED, 0)
    forms = {"Provider": _provider_form, "Local server or gateway": _server_form, "Any litellm model": _any_form}
    for tab, (title, draw) in zip(st.tabs(list(forms)), forms.items(), strict=True):
        with tab, plain_errors():
            if form := draw(f"{title}-{round_}"):
                save_model(form)
                st.session_state[_ADDED] += 1
                st.rerun()
    st.caption("Keys are also found in the environment, and in a `.env` file in the folder that you started from.")


def _submitted(form: ModelForm, key: str) -> ModelForm | None:
    form = replace(form, reasoning_effort=effort_input(key))
    return form if st.form_submit_button("Add model", type="primary", icon=":material/add:", key=f"{key}-add") else None


def _provider_form(key: str) -> ModelForm | None:
    providers = {provider.name: provider for provider in sorted(PROVIDERS, key=lambda provider: not provider.has_key)}
    provider = providers[st.selectbox("Provider", providers, key="provider")]
    added = {model.name for model in my_models().values() if not model.endpoint.api_base}
    with st.form(key, border=False):
        name = st.selectbox(
            "Model",
            [name for name in provider.models if name not in added],
            accept_new_options=True,
            help="The cheapest is first. Type a name to use another.",
            key=f"{key}-{provider.prefix}",
        )
        name = (name or "").strip().removeprefix(f"{provider.prefix}/")
        typed = key_input(f"{key}-{provider.prefix}", provider.variable_in_use or provider.key_variable)
        return _submitted(ModelForm(name and f"{provider.prefix}/{name}", key=typed), key)


def _server_form(key: str) -> ModelForm | None:
    server = st.segmented_control("Server", list(LOCAL_SERVERS), default="Ollama", required=True, key="server")
    with st.form(key, border=False):
        url = st.text_input(
            "URL", LOCAL_SERVERS[server], key=f"{key}-url-{server}", help="Any server that speaks OpenAI's protocol."
        )
        name = st.text_input("Model name or alias", placeholder="Such as qwen3:8b", key=f"{key}-name").strip()
        form = ModelForm(name and f"openai/{name}", name, url, context_window=window_input(key))
        submitted = _submitted(with_key(form, key), key)
    if submitted and not url.strip():
        raise InputError(f"Give the server's URL, such as {LOCAL_SERVERS[server]}.")
    return submitted


def _any_form(key: str) -> ModelForm | None:
    with st.form(key, border=False):
        name = st.text_input("litellm name", placeholder="Such as azure/my-deployment", key=f"{key}-name")
        url = st.text_input("URL, if not the provider's own", key=f"{key}-url")
        return _submitted(with_key(ModelForm(name, url=url), key), key)
