"""The forms that add and edit a model."""

from dataclasses import replace

import streamlit as st

from compactlab.models.catalog import model_info
from compactlab.models.keys import key_source
from compactlab.models.providers import LOCAL_SERVERS, PROVIDERS, Provider
from compactlab.store import open_store
from compactlab.store.models import SavedModel
from compactlab.text import printable
from compactlab.ui import jobs
from compactlab.ui.errors import plain_errors
from compactlab.ui.model_setup import ModelForm, model_labels, save_model
from compactlab.ui.pieces import section

TEST_JOB = "model-test"
EDITING = "model-editing"
"""Names the model whose dialog is open, which would otherwise close when a test ends and the page reruns."""
KEY_PLACES = {"typed": "in memory", "environment": "in the environment", ".env": "in .env"}


def add_model() -> None:
    section("Add a model")
    # A new round of keys empties the fields, and drops a typed key from the browser.
    round_ = st.session_state.setdefault("models-added", 0)
    forms = {"Provider": _provider_fields, "Local server or gateway": _server_fields, "Any litellm model": _any_fields}
    for tab, (title, fields) in zip(st.tabs(list(forms)), forms.items(), strict=True):
        with tab, plain_errors():
            key = f"{title}-{round_}"
            form = fields(key)
            if st.button("Add model", type="primary", icon=":material/add:", key=f"{key}-add"):
                save_model(form, new=True)
                st.session_state["models-added"] += 1
                st.rerun()
    st.caption("Keys are also found in the environment, and in a `.env` file in the folder that you started from.")


def _provider_fields(key: str) -> ModelForm:
    providers = {provider.name: provider for provider in sorted(PROVIDERS, key=lambda provider: not provider.has_key)}
    provider = providers[st.selectbox("Provider", providers, key="provider")]
    added = model_labels()
    name = st.selectbox(
        "Model",
        [name for name in provider.models if name not in added],
        accept_new_options=True,
        help="Cheapest first. Type a name to use another.",
        key=f"{key}-{provider.prefix}",
    )
    typed = _key_input(f"{key}-{provider.prefix}", provider.variable_in_use or provider.key_variable)
    return ModelForm(_prefixed(provider, name or ""), key=typed)


def _prefixed(provider: Provider, name: str) -> str:
    return name and f"{provider.prefix}/{name.strip().removeprefix(f'{provider.prefix}/')}"


def _server_fields(key: str) -> ModelForm:
    server = st.segmented_control("Server", list(LOCAL_SERVERS), default="Ollama", required=True, key="server")
    url = st.text_input("URL", LOCAL_SERVERS[server], key=f"{key}-url-{server}", help="Any OpenAI-compatible server.")
    name = st.text_input("Model name or alias", placeholder="Such as qwen3:8b", key=f"{key}-name").strip()
    window = _window_input(key, None, None)
    form = ModelForm(name and f"openai/{name}", name, url or LOCAL_SERVERS[server], context_window=window)
    return _with_key(form, key)


def _any_fields(key: str) -> ModelForm:
    name = st.text_input("litellm name", placeholder="Such as azure/my-deployment", key=f"{key}-name")
    url = st.text_input("URL, if not the provider's own", key=f"{key}-url")
    return _with_key(ModelForm(name, url=url), key)


def _stop_editing() -> None:
    st.session_state.pop(EDITING, None)


@st.dialog("Edit model", width="medium", on_dismiss=_stop_editing)
@plain_errors()
def edit_model(saved: SavedModel) -> None:
    endpoint, info = saved.endpoint, model_info(saved.endpoint.model)
    models, key = open_store().models, f"edit-{endpoint.model}"
    with st.form(key, border=False):
        label = st.text_input("Label", printable(saved.label))
        url = st.text_input("URL", endpoint.api_base or "", placeholder="The provider's own")
        form = _with_key(ModelForm(endpoint.model, label, url, key_variable=endpoint.api_key_env or ""), key)
        window = _window_input(key, endpoint.context_window, info.context_window)
        with st.container(horizontal=True):
            prices = [
                st.number_input(
                    title,
                    min_value=0.0,
                    value=_as_float(getattr(saved.prices, part, None)),
                    format="%g",
                    placeholder=str(getattr(info.prices, part, None) or "unknown"),
                )
                for title, part in (
                    ("Input price", "input"),
                    ("Output price", "output"),
                    ("Cached input", "cache_read"),
                )
            ]
        st.caption("Prices are US dollars for a million tokens. An empty field takes the catalog's value.")
        with st.container(horizontal=True, vertical_alignment="center"):
            save = st.form_submit_button("Save", type="primary")
            st.space("stretch")
            forget = saved.counted and st.form_submit_button("Reset the token correction", type="tertiary")
            remove = st.form_submit_button("Remove model", type="tertiary", icon=":material/delete:")
    if save:
        form = replace(
            form, context_window=window, input_price=prices[0], output_price=prices[1], cached_price=prices[2]
        )
        save_model(form, new=False)
    elif forget:
        models.forget_usage(endpoint.model)
    elif remove:
        models.delete(endpoint.model)
    else:
        return
    jobs.forget(TEST_JOB, endpoint.model)
    _stop_editing()
    st.rerun()


def _as_float(price: float | None) -> float | None:
    return None if price is None else float(price)


def _window_input(key: str, value: int | None, listed: int | None) -> int | None:
    return st.number_input(
        "Context window",
        min_value=256,
        value=value,
        step=1024,
        placeholder=f"{listed:,}" if listed else "unknown",
        help="In tokens. For a local server, give the size that it was started with.",
        key=f"{key}-window",
    )


def _with_key(form: ModelForm, key: str) -> ModelForm:
    with st.container(horizontal=True):
        typed = _key_input(key, form.key_variable)
        variable = st.text_input(
            "Or its variable",
            form.key_variable,
            placeholder="Such as MY_KEY",
            help="The name of a variable in the environment or in .env. It lasts past a restart.",
            key=f"{key}-variable",
        )
    return replace(form, key=typed, key_variable=variable)


def _key_input(key: str, variable: str) -> str:
    source = key_source(variable) if variable else None
    hint = (
        f"{variable} is {KEY_PLACES[source]}" if source else f"Paste it, or set {variable}" if variable else "If needed"
    )
    return st.text_input(
        "API key",
        type="password",
        autocomplete="off",
        placeholder=hint,
        help="A key typed here stays in memory until the app stops. It is never written to disk.",
        key=f"{key}-key",
    )
