"""The policy keys that name models."""

import streamlit as st

from compactlab.engine.policy import Policy
from compactlab.models.calls import Endpoint
from compactlab.models.providers import PROVIDERS
from compactlab.text import plain, printable
from compactlab.ui.shared.errors import callback
from compactlab.ui.shared.model_registry import model_limits as limits_from_registry
from compactlab.ui.shared.model_registry import my_models
from compactlab.ui.shared.working_policy import change_policy, loaded_models, use_local_limits
from compactlab.ui.tune.widgets import bound, bound_choice, described, settings

_BUILTIN = "Built-in (no model)"
_CURRENT = "The current model"


def summarizer(policy: Policy) -> None:
    choices: dict[str, str | Endpoint] = {_BUILTIN: "builtin", _CURRENT: "current"}
    choices |= {printable(name): model.endpoint for name, model in my_models().items()}
    shown = next((name for name, choice in choices.items() if choice == policy.summarizer), None)
    if shown is None:
        assert isinstance(policy.summarizer, Endpoint)
        name, url = printable(policy.summarizer.model), policy.summarizer.api_base
        shown = f"{name} at {printable(url)}" if url else f"{name} (from the policy)" if name in choices else name
        choices[shown] = policy.summarizer
    st.selectbox(
        "Summarizer",
        accept_new_options=True,
        help="The current model is the one being talked to, which here is the first target model. "
        "You can also type any litellm name.",
        **bound_choice(
            "policy-summarizer",
            choices,
            shown,
            lambda name: name and change_policy(summarizer=choices.get(name) or {"model": name.strip()}),
        ),
    )
    if policy.summarizer != "builtin":
        settings(policy, "fact_guard")


def target_models(policy: Policy) -> None:
    known = (name for provider in PROVIDERS for name in provider.models)
    st.multiselect(
        options=list(dict.fromkeys([*(model.name for model in my_models().values()), *known, *policy.target_models])),
        format_func=_model_first,
        placeholder="Choose or type a model",
        accept_new_options=True,
        select_all=False,
        **described("target_models"),
        **bound(
            "policy-target_models",
            list(dict.fromkeys(policy.target_models)),
            lambda names: change_policy(target_models=[name.strip() for name in names if name.strip()]),
            "default",
        ),
    )


def _model_first(name: str) -> str:
    """A narrow tag cuts the end off, and the provider says least."""
    provider, slash, model = printable(name).partition("/")
    return f"{model} ({provider})" if slash else provider


def embedding(policy: Policy) -> None:
    now = policy.embedding.model_dump() if policy.embedding else {}

    def field(key: str, label: str, example: str) -> None:
        def save(text: str) -> None:
            fields = now | {key: text.strip() or None}
            change_policy(embedding=fields if fields.get("model") else None)

        arguments = bound(f"policy-embedding-{key}", now.get(key) or "", save)
        st.text_input(label, placeholder=example, disabled=key != "model" and not now, **arguments)

    st.caption("Recall finds old turns by their words. With an embedding model it also finds them by their meaning.")
    st.caption("This applies only while “Recall length” is above 0.")
    field("model", "Embedding model", "openai/text-embedding-3-small")
    field("api_base", "Server URL", "The provider's own")
    field("api_key_env", "Key variable", "The provider's usual one")


def model_limits(policy: Policy) -> None:
    """Those from the Models page are edited there. Those that came with a loaded policy can be dropped here."""
    loaded, local = loaded_models(), limits_from_registry([*policy.target_models, *policy.model_limits])
    for name, limits in policy.model_limits.items():
        window = f"has a window of {limits.context_window:,} and " if limits.context_window else ""
        st.caption(f"{plain(name)} {window}is taken to count {limits.token_scale:g} tokens for each of ours.")
    if any(policy.model_limits.get(name) != local.get(name) for name in loaded):
        st.caption("The loaded policy's limits are in use. They differ from those on the Models page.")
        st.button("Use the Models page's limits", on_click=callback(use_local_limits))
    else:
        st.caption("Set a model's own window and token correction on the Models page. They are exported too.")
