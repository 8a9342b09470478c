"""The inputs that the forms for adding and editing a model share."""

from dataclasses import replace
from typing import get_args

import streamlit as st

from compactlab.models.calls import Effort
from compactlab.models.keys import key_source
from compactlab.ui.models.key_variables import KEY_PLACES
from compactlab.ui.models.saving import ModelForm

_EFFORT_NAMES = {None: "The model's default", "none": "No thinking", "xhigh": "Extra high", "max": "Maximum"}


def effort_name(effort: Effort | None) -> str:
    return _EFFORT_NAMES.get(effort) or str(effort).capitalize()


def effort_input(key: str, value: Effort | None = None) -> Effort | None:
    efforts: dict[str, Effort | None] = {effort_name(effort): effort for effort in (None, *get_args(Effort))}
    chosen = st.selectbox(
        "Reasoning effort",
        efforts,
        index=list(efforts.values()).index(value),
        help="How hard the model thinks before it answers. More thinking is slower and costs more. "
        "Not every model has every level.",
        key=f"{key}-effort",
    )
    return efforts[chosen]


def window_input(key: str, value: int | None = None, listed: int | None = None) -> int | None:
    return st.number_input(
        "Context window",
        min_value=256,
        value=value,
        step=1024,
        placeholder=f"{listed:,}" if listed else "unknown",
        help="In tokens. Ollama is told to use this size. For another server, give the size that it was started with.",
        key=f"{key}-window",
    )


def with_key(form: ModelForm, key: str) -> ModelForm:
    """Draws the inputs for a key and for its variable, and gives the form with what they hold."""
    with st.container(horizontal=True):
        typed = key_input(key, form.key_variable)
        variable = st.text_input(
            "Or its variable",
            form.key_variable,
            placeholder="Such as MY_KEY",
            help="The name of a variable in the environment or in .env. Unlike a typed key, it lasts past a restart.",
            key=f"{key}-variable",
        )
    return replace(form, key=typed, key_variable=variable)


def key_input(key: str, variable: str) -> str:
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
