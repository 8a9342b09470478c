"""The prompts and summarizers that a form offers, and putting a prompt on Tune."""

from typing import Any, get_args

import streamlit as st

from compactlab.engine.policy import Policy, Preset
from compactlab.lab.arms.vendors import compacts_itself
from compactlab.lab.naming import distinct
from compactlab.store import open_store
from compactlab.ui.shared.evidence.displays import kept
from compactlab.ui.shared.model_registry import model_labels, resolve
from compactlab.ui.shared.shell import go_to
from compactlab.ui.shared.working_policy import change_policy, working_policy

Choice = dict[str, Any]
"""The two settings of a policy that make its prompt."""

PRESETS: dict[str, Choice] = {
    preset.replace("_", " ").capitalize(): {"summary_preset": preset, "summary_prompt": None}
    for preset in get_args(Preset)
}


def prompts_offered() -> dict[str, Choice]:
    """Tune's own text if it has one, the saved prompts with the newest first, and the presets."""
    saved, own = open_store().prompts.all(), working_policy().summary_prompt
    texts = [("Tune's prompt", own)] if own and all(prompt.text != own for prompt in saved) else []
    texts += ((prompt.label, prompt.text) for prompt in saved)
    names = distinct([*PRESETS, *(name for name, _ in texts)])[len(PRESETS) :]
    return {name: {"summary_prompt": text} for name, (_, text) in zip(names, texts, strict=True)} | PRESETS


def tunes_prompt(offered: dict[str, Choice]) -> str:
    tuned = working_policy()
    return next(name for name, choice in offered.items() if tuned.replace(**choice) == tuned)


def summarizing_policy() -> Policy:
    """Tune's policy, in a mode that writes summaries."""
    tuned = working_policy()
    return tuned if tuned.summarizes else tuned.replace(mode="summary")


def usual_summarizer() -> str:
    """The id of Tune's summarizer, or else of the first model."""
    names, chosen = list(model_labels()), working_policy().summarizer
    return next((name for name in names if resolve(name).endpoint == chosen), names[0])


def judge_picker(key: str) -> str | None:
    labels = model_labels()
    help = "It checks each sentence against the conversation. Without it, only made-up values count as false."
    return st.selectbox("Judge", labels, None, labels.__getitem__, placeholder="None", help=help, **kept(key))


def vendors_picker(key: str) -> list[str]:
    able = {name: label for name, label in model_labels().items() if compacts_itself(resolve(name).endpoint)}
    return st.multiselect(
        "Also compare the vendor's own compaction with",
        able,
        format_func=able.__getitem__,
        placeholder="None" if able else "This needs an OpenAI model or a newer Claude",
        disabled=not able,
        help="Only that vendor's models can read the result. OpenAI's is encrypted, so only its answers are graded.",
        **kept(key),
    )


def use_on_tune(choice: Choice, key: str, primary: bool = False) -> None:
    help = "It sets the summary prompt. Tune's other settings stay as they are."
    kind: Any = "primary" if primary else "secondary"
    if st.button("Use it on Tune", icon=":material/tune:", key=key, help=help, type=kind):
        change_policy(**choice)
        go_to("Tune")
