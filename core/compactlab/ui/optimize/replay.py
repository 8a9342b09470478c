"""The Replay tab: the policy on Tune, turn by turn."""

import math

import streamlit as st

from compactlab.engine.policy import Policy
from compactlab.lab.naming import describe, in_screen_words, title_of
from compactlab.lab.paid.estimate import Estimate, Rehearsal
from compactlab.lab.replaying.result import ReplayResult
from compactlab.lab.replaying.run import estimate_replay, replay
from compactlab.lab.turn_by_turn import calls_a_model
from compactlab.lab.views import figures
from compactlab.lab.workers import Progress
from compactlab.store import open_store
from compactlab.store.runs import Run
from compactlab.text import counted, plain, printable
from compactlab.ui.optimize.priced_models import priceable
from compactlab.ui.shared.evidence import pickers
from compactlab.ui.shared.evidence.displays import chart, kept, table
from compactlab.ui.shared.evidence.estimate_and_cap import Spec, limits_for
from compactlab.ui.shared.evidence.pickers import lab_models, loaded
from compactlab.ui.shared.evidence.stored_runs import Attempt, Runner
from compactlab.ui.shared.model_registry import resolve, with_limits
from compactlab.ui.shared.page_parts import section
from compactlab.ui.shared.working_policy import working_policy


def _work(attempt: Attempt[ReplayResult]) -> ReplayResult:
    spec, job = attempt.spec, attempt.job
    policy, models = Policy.parse(spec["policy"]), lab_models(spec["models"], called=False)
    caller = Rehearsal(models=lab_models(), stop=job.stop) if spec.get("estimated") else attempt.caller
    return replay(attempt.conversations, policy, models, caller, job.show, earlier=attempt.earlier)


def _rehearse(spec: Spec, progress: Progress) -> Estimate:
    conversations, models = loaded(spec["conversations"]), lab_models(spec["models"], called=False)
    policy = Policy.parse(spec["policy"])
    return estimate_replay(conversations, policy, models, open_store().replies, lab_models(), progress)


REPLAYS = Runner("replay", ReplayResult, _work)
_EXPLAINED = {
    "Turn by turn": "The policy on Tune builds every request of your logs, as production would have.",
    "What it loses, and when": "Each compaction is marked, with the turn at which each fact went missing.",
    "What it really saves": "Summary calls cost money and a cut breaks the prompt cache. Both are counted.",
}


def replay_tab() -> None:
    REPLAYS.tab(_form, _view, _EXPLAINED)


def _form() -> None:
    with st.container(border=True):
        left, right = st.columns([2, 3], gap="medium")
        with left, st.container(horizontal=True):
            ids = pickers.conversations_picker("replay-conversations")
        labels, usual = priceable()
        default = None if "replay-models" in st.session_state else usual
        help = "The replay uses their tokenizers, windows and prices. It does not ask them for replies."
        models = right.multiselect(
            "Price it for", labels, default, labels.__getitem__, help=help, wrap=True, **kept("replay-models")
        )
        with right:
            pickers.note_assumed_prices(models)
        policy = with_limits(working_policy(), models)
        policy = policy if models else pickers.with_a_writer(policy)
        with st.container(horizontal=True, vertical_alignment="center"):
            start = st.container(width="content")
            help = "When this is off, the cost of its calls is estimated, and the built-in summary shows what is kept."
            paid = calls_a_model(policy) and st.toggle("Call the summarizer", help=help, **kept("replay-paid"))
            spec = {"conversations": ids, "models": models, "policy": policy.model_dump(), "estimated": not paid}
            limits = _limits(policy, spec)
    name = f"{title_of(policy)} · {counted(len(ids), 'conversation')}"
    with start:
        REPLAYS.start_button("Replay", ":material/replay:", name, spec, limits)


def _limits(policy: Policy, spec: Spec) -> Spec | None:
    if spec["estimated"]:
        estimated = " The summary calls are estimated." * calls_a_model(policy)
        st.caption(plain(f"This replays the policy on Tune: {describe(policy)}. It is free.{estimated}"))
        return {}
    strangers = [name for name in spec["models"] if resolve(name).saved is None]
    if strangers and policy.summarizes and policy.summarizer == "current":
        st.caption(plain(f"Each model writes its own summaries, and {strangers[0]} is not set up on the Models page."))
        return None
    return None if REPLAYS.busy else limits_for("replay", spec, _rehearse)


def _view(run: Run, result: ReplayResult) -> None:
    key = f"replay-{run.id}"
    section("Against sending everything", "A change below zero is a saving.")
    table(result.overview())
    st.caption(plain(in_screen_words(" ".join(result.notes()))))
    if any((result.per_thousand(m) or 0) > (result.per_thousand(m, full=True) or math.inf) for m in result.models):
        st.caption(
            "Fewer tokens can cost more, because a cached history is cheap to resend and each cut resets the cache. "
            "With longer conversations or a larger budget, compaction may still save money."
        )
    # The longest has the most to show.
    by_length = sorted(result.traces, key=lambda trace: -trace.turns[-1].full_tokens)
    left, right = st.columns(2, gap="large")
    title = left.selectbox("Conversation", dict.fromkeys(t.title for t in by_length), key=f"{key}-conversation")
    models = [trace.model for trace in result.traces if trace.title == title]
    model = right.selectbox("Model", models, format_func=printable, key=f"{key}-model")
    trace = next(trace for trace in result.traces if (trace.title, trace.model) == (title, model))
    with left:
        section("Tokens", counted(sum(turn.compacted for turn in trace.turns), "compaction"))
        chart(figures.tokens_chart(trace), f"{key}-tokens", "Tokens in each request, against the full history")
    with right:
        costs = figures.cost_chart(trace)
        section("Cost", "" if trace.pays_from or not costs else "Compaction saves no money in this conversation.")
        if costs:
            chart(costs, f"{key}-cost", "The running cost, against sending everything")
        else:
            st.info("A price is unknown. Give it on the Models page, and replay.", icon=":material/sell:")
    lost = sum(bool(fact.gaps) for fact in trace.facts)
    more = f" The first {figures.MOST_FACTS} are shown." if lost > figures.MOST_FACTS else ""
    section("When facts were lost", f"{lost:,} of {counted(len(trace.facts), 'fact')} went missing at some turn.{more}")
    if losses := figures.losses_chart(trace):
        chart(losses, f"{key}-losses", "The turns in which each fact was missing from the context")
