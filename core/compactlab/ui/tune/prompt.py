"""The summary prompt, beside what a model made of it."""

import streamlit as st

from compactlab.engine.context import Context
from compactlab.engine.history import read_message
from compactlab.engine.languages import main_language, prompts_of
from compactlab.palette import Thing, badge
from compactlab.text import plain, printable, shorten
from compactlab.ui.shared.errors import callback
from compactlab.ui.shared.model_registry import my_models
from compactlab.ui.shared.page_parts import link
from compactlab.ui.shared.working_policy import change_policy
from compactlab.ui.tune.preview import Preview
from compactlab.ui.tune.widgets import bound, settings

_MOST_VALUES = 80


def prompt(preview: Preview, context: Context) -> None:
    policy = preview.policy
    opening = (message for message in preview.subject.messages[:13] if message["role"] == "user")
    preset = prompts_of(main_language(read_message(m).text for m in opening)).presets[policy.summary_preset]
    left, right = st.columns(2, gap="medium")
    with left:
        if policy.summary_prompt is None:
            settings(policy, "summary_preset")
        st.text_area(
            "Summary prompt" if policy.summary_prompt is None else "Your own summary prompt",
            height=260,
            help="A preset follows each conversation's language. Once edited, your text is used for every language.",
            **bound(
                "policy-summary_prompt",
                printable(policy.summary_prompt or preset),
                lambda text: change_policy(summary_prompt=None if text.strip() in ("", preset) else text),
            ),
        )
        if policy.summary_prompt is not None:
            st.button("Back to the presets", on_click=callback(lambda: change_policy(summary_prompt=None)))
    with right:
        if policy.summarizer == "builtin":
            _needs_a_model(edited=policy.summary_prompt is not None or policy.summary_preset != "general")
        elif preview.summarizing and (last := preview.built.last_summary):
            model = plain(preview.summarizing.endpoint.model)
            st.caption(f"This is what {model} wrote at the last compaction, before the fact guard added to it.")
            for call in last.calls:
                st.code(printable(call.reply.text), language=None, wrap_lines=True)
            _values("Values that the model dropped and the fact guard put back", last.restored, "kept")
            _values("Values that are not in the conversation", last.invented, "lost")
        elif preview.stands_in:
            st.info("Press Summarize above to see what the model makes of this prompt.")
        else:
            st.info("This request has no summary. Lower the history budget, or switch on “Run /compact here”.")


def _needs_a_model(edited: bool) -> None:
    (st.warning if edited else st.info)(
        "A prompt needs a model. The built-in summarizer quotes by rules, and reads no prompt."
    )
    if model := next(iter(my_models().values()), None):
        st.button(
            f"Use {plain(shorten(model.label))}",
            type="primary",
            on_click=callback(lambda: change_policy(summarizer=model.endpoint)),
        )
    else:
        link("Models", "Set up a model")


def _values(title: str, values: tuple[str, ...], thing: Thing) -> None:
    if values:
        st.caption(f"{title}: {len(values):,}")
        st.html(f'<div class="cl-chips">{"".join(badge(shorten(v, 40), thing) for v in values[:_MOST_VALUES])}</div>')
