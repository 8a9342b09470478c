"""The Improve my prompt tab."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from compactlab.engine.conversation import Conversation
from compactlab.engine.policy import Policy
from compactlab.lab.improving.result import ImprovementResult
from compactlab.lab.improving.run import MOST_TRIES, TRIES, improve_prompt
from compactlab.lab.naming import in_screen_words
from compactlab.lab.paid.estimate import Estimate, Rehearsal
from compactlab.lab.views.summaries import diff_html
from compactlab.lab.workers import Progress
from compactlab.palette import COLORS, Thing
from compactlab.store import open_store
from compactlab.store.runs import Run
from compactlab.text import counted, escape, plain
from compactlab.ui.compare import prompt_choices
from compactlab.ui.shared.errors import callback
from compactlab.ui.shared.evidence import pickers
from compactlab.ui.shared.evidence.displays import kept, table
from compactlab.ui.shared.evidence.estimate_and_cap import Spec, limits_for
from compactlab.ui.shared.evidence.pickers import lab_models
from compactlab.ui.shared.evidence.stored_runs import Attempt, Runner
from compactlab.ui.shared.model_registry import model_labels, resolve
from compactlab.ui.shared.page_parts import link, section

_EXPLAINED = {
    "A model proposes prompts": "It reads what your summaries missed or made up, with the customers' values hidden.",
    "They are tried on some conversations": "The one that keeps the most without a false statement wins.",
    "The winner is checked on the rest": "You see the gain with its confidence interval, or that there was none.",
}


def _search(spec: Spec, conversations: list[Conversation]) -> Callable[..., ImprovementResult]:
    proposer, judge = (lab_models([spec[role]])[0] if spec[role] else None for role in ("proposer", "judge"))
    policy = Policy.parse(spec["policy"])
    return partial(improve_prompt, conversations, policy, proposer=proposer, judge=judge, tries=spec["tries"])


def _work(attempt: Attempt[ImprovementResult]) -> ImprovementResult:
    return _search(attempt.spec, attempt.conversations)(caller=attempt.caller, progress=attempt.job.show)


def _rehearse(spec: Spec, progress: Progress) -> Estimate:
    rehearsal = Rehearsal(open_store().replies, lab_models())
    _search(spec, pickers.loaded(spec["conversations"]))(caller=rehearsal, progress=progress)
    return rehearsal.estimate


IMPROVEMENTS = Runner("improvement", ImprovementResult, _work)


def improve_tab() -> None:
    IMPROVEMENTS.tab(_form, _view, _EXPLAINED)


def _form() -> None:
    labels, offered, state = model_labels(), prompt_choices.prompts_offered(), st.session_state
    if not labels:
        st.info("A prompt needs a model, both to write the summaries and to propose better prompts.")
        link("Models", "Set up a model")
        return
    if state.get("improvement-prompt") not in offered:
        state["improvement-prompt"] = prompt_choices.tunes_prompt(offered)
    if state.get("improvement-model") not in labels:
        state["improvement-model"] = prompt_choices.usual_summarizer()
    with st.container(border=True):
        first, second, third = st.columns(3, gap="medium")
        with first, st.container(horizontal=True):
            ids = pickers.conversations_picker("improvement-conversations")
        prompt = second.selectbox("Start from", offered, **kept("improvement-prompt"))
        model = third.selectbox("Summarizer", labels, format_func=labels.__getitem__, **kept("improvement-model"))
        policy = prompt_choices.summarizing_policy().replace(summarizer=resolve(model).endpoint, **offered[prompt])
        spec = {"conversations": ids, "policy": policy.model_dump()} | _options(labels)
        with st.container(horizontal=True, vertical_alignment="center"):
            start = st.container(width="content")
            limits = None if IMPROVEMENTS.busy else limits_for("improvement", spec, _rehearse)
        st.caption("The estimate assumes that every proposal is tried in full. Most runs make fewer calls.")
    with start:
        name = f"{prompt} · {labels[model]} · {counted(len(ids), 'conversation')}"
        IMPROVEMENTS.start_button("Improve my prompt", ":material/auto_awesome:", name, spec, limits)


def _options(labels: dict[str, str]) -> Spec:
    with st.expander("Options", icon=":material/tune:"):
        first, second, third = st.columns(3, gap="medium")
    proposer = first.selectbox(
        "Model that proposes",
        labels,
        None,
        labels.__getitem__,
        placeholder="The summarizer",
        help="A stronger model proposes better prompts, and it is called only once for each proposal.",
        **kept("improvement-proposer"),
    )
    with second:
        judge = prompt_choices.judge_picker("improvement-judge")
    tries = third.number_input("Most proposals", 1, MOST_TRIES, TRIES, **kept("improvement-tries"))
    return {"proposer": proposer, "judge": judge, "tries": tries}


def _view(run: Run, result: ImprovementResult) -> None:
    key = f"improvement-{run.id}"
    thing: Thing = "kept" if result.better else "outdated" if result.unfinished else "headroom"
    notes = "".join(f"<p>{escape(note)}</p>" for note in result.notes())
    headline = escape(in_screen_words(result.headline()))
    st.html(f'<div class="ev-verdict" style="--c:{COLORS[thing]}"><h2>{headline}</h2>{notes}</div>')
    table(result.overview())
    proposals = {each.prompt: each.name for each in result.tried if each.prompt != result.start}
    if not proposals:
        return
    section("What the proposal changes", "Removed words are struck through, and new ones are underlined.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        prompt = st.selectbox(
            "Proposal",
            sorted(proposals, key=lambda prompt: prompt != result.winner),
            format_func=lambda prompt: proposals[prompt] + ", the best" * (prompt == result.winner),
            key=f"{key}-proposal",
            width=220,
        )
        prompt_choices.use_on_tune({"summary_prompt": prompt}, f"{key}-tune", result.better and prompt == result.winner)
        st.text_input("Name", "Improved", key=f"{key}-name", width=220)

        def save() -> None:
            saved = open_store().prompts.save(st.session_state[f"{key}-name"], prompt)
            st.toast(plain(f"Saved as {saved.label} on the Prompts tab."))

        st.button("Save", icon=":material/save:", on_click=callback(save))
    st.html(diff_html(result.start, prompt))
