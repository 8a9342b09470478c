"""The user's models, each with what is known of it and a test button, and the keys that were found."""

import streamlit as st

from compactlab.models.attempts import Attempt
from compactlab.models.calls import Reply, Request
from compactlab.models.client import LiteLLMClient
from compactlab.models.keys import key_source, redact
from compactlab.models.providers import PROVIDERS
from compactlab.palette import badge
from compactlab.store import open_store
from compactlab.text import counted, dollars, escape, plain, shorten
from compactlab.ui.models.dialogs import TEST_JOB, open_editor, show_dialogs
from compactlab.ui.models.fields import effort_name
from compactlab.ui.models.key_variables import KEY_PLACES, key_variable_of, provider_of
from compactlab.ui.models.saving import ModelForm, save_model
from compactlab.ui.shared import jobs
from compactlab.ui.shared.clients import CalibratingClient
from compactlab.ui.shared.errors import callback
from compactlab.ui.shared.model_registry import Model, my_models
from compactlab.ui.shared.page_parts import facts, link, section, steps

_TEST_REPLY_TOKENS = 20


def your_models() -> None:
    models = list(my_models().values())
    section("Your models", "" if models else "None yet. Every page works without one.")
    if not models:
        steps(
            {
                "Real summaries": "On Tune, a model writes them in place of the built-in summarizer.",
                "Real answers": "On Compare, see what each model answers after compaction, and why it misses.",
                "A real chat": "On Chat, talk with your policy applied, and switch models at any turn.",
            }
        )
    for model in models:
        _card(model)
    if any(model.price_assumed for model in models):
        st.caption(
            "An assumed price is the vendor's own. If your server charges differently, enter its price under Edit."
        )
    _found_keys(models)
    if models:
        with st.container(horizontal=True):
            link("Compare", "Compare their answers")
            link("Chat", "Chat with one")
    _reply_cache()


def _card(model: Model) -> None:
    variable = key_variable_of(model.endpoint)
    source = variable and key_source(variable)
    key = badge(f"key {KEY_PLACES[source]}") if source else badge(f"needs {variable}", "lost") if variable else ""
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            where = [model.name if model.name != model.label else None, model.endpoint.api_base]
            st.html(
                f'<div class="cl-title">{escape(shorten(model.label))} {key}</div>'
                f'<div class="cl-muted cl-small">{escape(" · ".join(filter(None, where)))}</div>'
            )
            if st.button("Test", icon=":material/bolt:", key=f"test-{model.id}", help="Sends one short message."):
                jobs.start(TEST_JOB, model.id, lambda job: _test(job, model), text="Calling…")
            if st.button("Edit", icon=":material/edit:", key=f"edit-button-{model.id}"):
                open_editor(model.id)
        facts(_facts(model))
        if variable and not source:
            st.caption(f"Paste the key under Edit, or set `{variable}` in the environment or in `.env`.")
        if model.saved:
            show_dialogs(model.saved)
        job = jobs.watch(TEST_JOB, model.id, draw=_waiting)
        if job and job.status == "done":
            st.markdown(_verdict(job.live, model))


def _found_keys(models: list[Model]) -> None:
    """Offers a model for each provider that has a key and no model yet."""
    used = {provider_of(model.name) for model in models if not model.endpoint.api_base}
    for provider in PROVIDERS:
        variable = provider.variable_in_use
        if provider in used or not variable or not (source := key_source(variable)):
            continue
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f":material/key: **{provider.name}**: `{variable}` is {KEY_PLACES[source]}.", width="stretch")
            for name in provider.models[:1]:
                st.button(
                    f"Add {plain(name.partition('/')[2])}",
                    icon=":material/add:",
                    on_click=callback(save_model),
                    args=(ModelForm(name),),
                )


def _reply_cache() -> None:
    replies = open_store().replies
    if stored := replies.count():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"{counted(stored, 'stored answer')} will not be paid for again.", width="content")
            with st.popover("Clear", type="tertiary"):
                st.button("Delete the stored answers", on_click=callback(replies.clear))


def _facts(model: Model) -> dict[str, str]:
    corrected = bool(model.saved and model.saved.counted)
    accuracy = f"estimate × {model.token_scale:.2f}" if corrected else "exact" if model.exact else "estimate"
    assumed = ", assumed" if model.price_assumed else ""
    return {
        "Window": f"{model.context_window:,}" if model.context_window else "unknown",
        "A million tokens in": dollars(model.prices.input if model.prices else None) + assumed,
        "A million tokens out": dollars(model.prices.output if model.prices else None) + assumed,
        "Token count, corrected by usage" if corrected else "Token count": f"{model.tokenizer}, {accuracy}",
        **({"Reasoning effort": effort_name(effort)} if (effort := model.endpoint.reasoning_effort) else {}),
    }


def _test(job: jobs.Job, model: Model) -> None:
    request = Request(model.endpoint, [{"role": "user", "content": "Reply with the word OK."}], _TEST_REPLY_TOKENS)
    client = LiteLLMClient(attempts=1, stop=job.stop, on_attempt=job.set_live)
    job.live = CalibratingClient(client).complete(request)


def _waiting(job: jobs.Job) -> None:
    st.caption(plain(job.live.describe() if isinstance(job.live, Attempt) else job.text))


def _verdict(reply: Reply, model: Model) -> str:
    spent = plain(f"in {reply.seconds:.1f} s, cost {model.cost_text(reply.usage)}")
    if reply.text.strip():
        return f":green[:material/check_circle:] It answered “{plain(shorten(redact(reply.text)))}” {spent}."
    cause = (
        "used up its output limit on thinking. Try a lower reasoning effort"
        if reply.finish == "length"
        else f"gave no text ({plain(reply.finish)})"
    )
    return f":orange[:material/warning:] It was reached {spent}, but {cause}."
