"""The Ask tab: one question to several models, on the compacted and on the full history."""

from functools import lru_cache
from typing import Any

import streamlit as st

from compactlab.engine.conversation import Conversation
from compactlab.engine.policy import Policy
from compactlab.lab.grid.result import GridResult
from compactlab.lab.grid.run import estimate_grid, run_grid
from compactlab.lab.grid.spec import Grid
from compactlab.lab.naming import describe
from compactlab.lab.turn_by_turn import without_models
from compactlab.store import Store, open_store
from compactlab.store.conversations import Entry
from compactlab.text import plain, printable
from compactlab.ui.compare.answers import cards, side_by_side
from compactlab.ui.compare.summaries_view import grid_summaries
from compactlab.ui.shared import jobs
from compactlab.ui.shared.chosen_conversation import conversation_of, conversation_picker
from compactlab.ui.shared.errors import callback
from compactlab.ui.shared.evidence.displays import kept
from compactlab.ui.shared.evidence.estimate_and_cap import Spec, estimated
from compactlab.ui.shared.evidence.paid_jobs import caller_for, using
from compactlab.ui.shared.evidence.pickers import lab_models, loaded, models_picker
from compactlab.ui.shared.model_registry import model_labels, with_limits
from compactlab.ui.shared.page_parts import link, section, steps
from compactlab.ui.shared.working_policy import working_policy

_KIND = "ask"
_COMPACTED = "Compacted"


def ask_tab() -> None:
    with st.container(border=True, gap="xsmall"):
        left, right = st.columns([2, 3], vertical_alignment="bottom")
        with left:
            entry = conversation_picker()
        assert entry is not None
        with right:
            question = _question(entry)
        models = models_picker("Models", "ask-models", True, "None: the built-in reader") if model_labels() else []
        policy = with_limits(working_policy(), models)
        spec = {"conversations": [entry.id], "question": question, "models": models, "policy": policy.model_dump()}
        if models and question:
            _ask_button(entry, spec)
    with st.container():
        job = jobs.watch(_KIND, str(entry.id), so_far=cards)
    stored = open_store().results.get(_KIND, str(entry.id))
    if question and not models:
        _show(_read(open_store(), entry, question, without_models(policy).dumps()), None)
        if not model_labels():
            link("Models", "Add a model for real answers")
    elif stored and not (job and job.running):
        _show(GridResult.from_json(stored), policy)
    elif not (job and job.running):
        steps(
            {
                "Ask about something early": "Pick an address, a number or a promise that a summary could have lost.",
                "Each model answers twice": "First it reads the compacted conversation, and then the full history.",
                "See what it changed": "The answers stand side by side, with tokens, cost and latency.",
            }
        )


def _question(entry: Entry) -> str:
    probes = [probe for probe in conversation_of(entry).probes if probe.upto is None]
    question = st.selectbox(
        "Follow-up question",
        list(dict.fromkeys(printable(probe.question) for probe in probes)),
        0 if probes else None,
        accept_new_options=True,
        placeholder="Type a question about something said earlier",
        help="Choose one, or type your own.",
        **kept(f"ask-question-{entry.id}"),
    )
    return str(question or "").strip()


def _grid(spec: Spec, conversations: list[Conversation]) -> Grid:
    policies = {_COMPACTED: Policy.parse(spec["policy"])}
    models = lab_models(spec["models"])
    return Grid(conversations, policies, models, method="compact", question=spec["question"])


def _ask_button(entry: Entry, spec: Spec) -> None:
    def work(job: jobs.Job) -> dict[str, Any]:
        with using([entry.id]) as conversations:
            return run_grid(_grid(spec, conversations), caller_for(job), job.show, on_start=job.set_live).to_json()

    def start() -> None:
        jobs.start(_KIND, str(entry.id), work, text="Asking…", conversation=entry.id)

    job = jobs.find(_KIND, str(entry.id))
    busy = bool(job and job.running)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Ask", type="primary", icon=":material/send:", on_click=callback(start), disabled=busy)
        if not busy:
            estimated(
                _KIND,
                spec,
                lambda s, tell: estimate_grid(_grid(s, loaded([entry.id])), open_store().replies, lab_models(), tell),
            )


@lru_cache(maxsize=16)
def _read(store: Store, entry: Entry, question: str, policy: str) -> GridResult:
    policies = {_COMPACTED: Policy.loads(policy)}
    return run_grid(Grid([conversation_of(entry)], policies, method="compact", question=question))


def _show(result: GridResult, now: Policy | None) -> None:
    used = result.policies[_COMPACTED]
    section(result.questions[0].probe.question, f"The policy is {describe(used)}.")
    if now and now.replace(model_limits={}) != used.replace(model_limits={}):
        st.caption(
            plain(f"These answers are out of date, because the policy on Tune has changed. It is now {describe(now)}.")
        )
    if bill := result.bill_text():
        st.caption(plain(bill))
    side_by_side(result, 0, "ask")
    if any(written.summary.false for written in result.summaries):
        grid_summaries(result, "ask")
