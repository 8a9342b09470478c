"""Setting up a comparison of summaries, and running it from its spec."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from compactlab.engine.conversation import Conversation
from compactlab.engine.policy import Policy
from compactlab.lab.arms import Arm
from compactlab.lab.arms.vendors import VendorCompaction
from compactlab.lab.naming import distinct
from compactlab.lab.paid.estimate import Estimate, Rehearsal
from compactlab.lab.summaries.result import BUILT_IN, SummariesResult
from compactlab.lab.summaries.run import MOST_REPEATS, REPEATS, compare_summaries
from compactlab.lab.turn_by_turn import without_models
from compactlab.lab.workers import Progress
from compactlab.store import open_store
from compactlab.text import counted
from compactlab.ui.compare import prompt_choices
from compactlab.ui.shared.evidence import pickers
from compactlab.ui.shared.evidence.displays import kept, table
from compactlab.ui.shared.evidence.estimate_and_cap import Spec, limits_for
from compactlab.ui.shared.evidence.pickers import lab_models
from compactlab.ui.shared.evidence.stored_runs import Attempt, Runner
from compactlab.ui.shared.model_registry import model_labels, resolve
from compactlab.ui.shared.page_parts import link, section


def arms_of(spec: Spec) -> dict[str, Arm]:
    """The `policies` and the `vendors` of a spec."""
    arms: list[tuple[str, Arm]] = [(name, Policy.parse(settings)) for name, settings in spec["policies"].items()]
    arms += ((arm.name, arm) for arm in map(VendorCompaction, lab_models(spec.get("vendors", ()))))
    return dict(zip(distinct([name for name, _ in arms]), (arm for _, arm in arms), strict=True))


def _comparison(spec: Spec, conversations: list[Conversation]) -> Callable[..., SummariesResult]:
    judge = lab_models([spec["judge"]])[0] if spec["judge"] else None
    settings = {"judge": judge, "repeats": spec["repeats"], "targets": lab_models()}
    return partial(compare_summaries, conversations, arms_of(spec), **settings)


def _work(attempt: Attempt[SummariesResult]) -> SummariesResult:
    job, compare = attempt.job, _comparison(attempt.spec, attempt.conversations)
    return compare(caller=attempt.caller, progress=job.show, earlier=attempt.earlier, on_start=job.set_live)


def _rehearse(spec: Spec, progress: Progress) -> Estimate:
    rehearsal = Rehearsal(open_store().replies, lab_models())
    _comparison(spec, pickers.loaded(spec["conversations"]))(caller=rehearsal, progress=progress)
    return rehearsal.estimate


def _so_far(result: SummariesResult) -> None:
    section("So far", "If you cancel, these summaries are kept.")
    table(result.overview())


SUMMARIES = Runner("summaries", SummariesResult, _work, _so_far, "comparison")


def summaries_form() -> None:
    offered, labels, state = prompt_choices.prompts_offered(), model_labels(), st.session_state
    with st.container(border=True):
        first, second, third = st.columns(3, gap="medium")
        with first, st.container(horizontal=True):
            ids = pickers.conversations_picker("summaries-conversations")
        usual = list(dict.fromkeys([prompt_choices.tunes_prompt(offered), *prompt_choices.PRESETS]))[:3]
        help = "Write and save your own on the Prompts tab. The budget and the other settings are Tune's."
        default = None if "summaries-prompts" in state else usual
        prompts = second.multiselect("Prompts", offered, default, help=help, wrap=True, **kept("summaries-prompts"))
        if labels and "summaries-models" not in state:
            state["summaries-models"] = [prompt_choices.usual_summarizer()]
        with third:
            models = pickers.models_picker("Summarizers", "summaries-models", none="Only the built-in summary")
        spec = {"conversations": ids, "policies": _policies({name: offered[name] for name in prompts}, models)}
        spec |= _options()
        with st.container(horizontal=True, vertical_alignment="center"):
            start = st.container(width="content")
            limits = None if SUMMARIES.busy else _limits(spec, bool(models))
    name = f"{counted(len(prompts), 'prompt')} · {counted(len(models), 'model')}" if models else "Built-in summary"
    with start:
        name += f" · {counted(len(ids), 'conversation')}"
        SUMMARIES.start_button("Compare summaries", ":material/play_arrow:", name, spec, limits)


def _policies(prompts: dict[str, prompt_choices.Choice], models: list[str]) -> dict[str, Spec]:
    base, labels = prompt_choices.summarizing_policy(), model_labels()
    pairs = [
        (name + f", by {labels[model]}" * (len(models) > 1), base.replace(summarizer=resolve(model).endpoint, **choice))
        for model in models
        for name, choice in prompts.items()
    ]
    pairs.append((BUILT_IN, without_models(base)))
    return dict(zip(distinct([name for name, _ in pairs]), (policy.model_dump() for _, policy in pairs), strict=True))


def _options() -> Spec:
    with st.expander("Options", icon=":material/tune:"):
        first, second, third = st.columns(3, gap="medium")
    with first:
        judge = prompt_choices.judge_picker("summaries-judge")
    help = (
        "This shows how a summary decays when it is summarized again and again. "
        "Each compaction takes one call. Enter 0 to skip this test."
    )
    repeats = second.number_input(
        "Repeated compactions", 0, MOST_REPEATS, REPEATS, help=help, **kept("summaries-repeats")
    )
    with third:
        return {"judge": judge, "repeats": repeats, "vendors": prompt_choices.vendors_picker("summaries-vendors")}


def _limits(spec: Spec, has_model: bool) -> Spec | None:
    if len(spec["policies"]) > 1 or spec["vendors"]:
        return limits_for("summaries", spec, _rehearse)
    if has_model:
        st.caption("Choose at least one prompt.")
        return None
    st.caption("This is free. A prompt needs a model, so only the built-in summary is scored.")
    if not model_labels():
        link("Models", "Add a model to compare prompts")
    return {}
