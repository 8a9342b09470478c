"""What the engine did and who wrote the summary, with the only buttons on Tune that spend money."""

from dataclasses import replace

import streamlit as st

from compactlab.engine.policy import Policy
from compactlab.models.calls import Endpoint, Usage
from compactlab.models.catalog import prices_at
from compactlab.palette import Thing, badge
from compactlab.text import cost_text, counted, escape, plain, shorten
from compactlab.ui import jobs
from compactlab.ui.errors import callback, show_error
from compactlab.ui.pieces import link
from compactlab.ui.registry import resolve
from compactlab.ui.tune.clients import NOT_EMBEDDED, EmbeddingClient
from compactlab.ui.tune.preview import Preview
from compactlab.ui.tune.subject import Subject
from compactlab.ui.tune.summaries import KIND, Plan, changed, start_summary

_EMBEDDING = "tune-embedding"


def running_jobs(subject: Subject) -> list[jobs.Job]:
    return [job for kind in (KIND, _EMBEDDING) if (job := _job(kind, subject)) and job.running]


def progress(running: list[jobs.Job]) -> None:
    for job in running:
        if (seen := jobs.watch(job.kind, job.key)) and not seen.running:
            st.rerun()  # It ended while the preview was being worked out.


def status(preview: Preview) -> None:
    if preview.error:
        show_error(preview.error)
    if preview.plan and preview.standing != "current":
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.html(_lines(preview))
            _summarize_button(preview, preview.plan)
        _last_error(KIND, preview.subject)
    else:
        st.html(_lines(preview))
    if preview.policy.embedding and preview.client.lacks_vectors:
        _embed_button(preview, preview.policy.embedding)
        _last_error(_EMBEDDING, preview.subject)


def _job(kind: str, subject: Subject) -> jobs.Job | None:
    return jobs.find(kind, str(subject.entry.id))


def _last_error(kind: str, subject: Subject) -> None:
    if (job := _job(kind, subject)) and job.error:
        show_error(job.error)


def _lines(preview: Preview) -> str:
    if preview.context is None:
        return "<div></div>"
    outcome, subject = preview.context.outcome, preview.subject
    label, thing, text = _headline(preview)
    notes = [
        "Recall used words alone, since not all is embedded yet." if NOT_EMBEDDED in note else note
        for note in outcome.warnings
        if note not in text
    ]
    if preview.policy.mode in ("single_turn", "hybrid") and not preview.context.tokens.question:
        notes.append("This mode depends on the question. Add a next question above.")
    if preview.before.history < preview.context.tokens.history <= preview.context.budget.history and not notes:
        notes.append("The whole history is smaller than this. Lower the history budget to see a saving.")
    if not subject.now and Policy.applies("trigger_tokens", preview.policy.mode):
        text += " This is the next turn as the triggers leave it, not /compact."
    notes += subject.conversation.notes
    lines = [f"{badge(label, thing)} {escape(text)}", *(f"{badge('Note', 'outdated')} {escape(n)}" for n in notes)]
    return "".join(f'<div class="cl-line">{line}</div>' for line in lines)


def _headline(preview: Preview) -> tuple[str, Thing, str]:
    assert preview.context
    outcome, stored, plan = preview.context.outcome, preview.stored, preview.plan
    if outcome.status == "failed":
        cause = "" if preview.failure else f" {outcome.reason}"
        return "Failed", "lost", f"Nothing was compacted, and the history stays as it was.{cause}"
    if preview.stands_in:
        writer = (
            f"It stands in until {plan.endpoint.model} has written one."
            if plan
            else "Choose a target model to write it."
        )
        return "Preview", "outdated", f"This is the built-in summary, not a model's. {writer}"
    if not (stored and plan and preview.context.summary):
        if preview.context.summary:
            return "Built-in summary", "summary", outcome.reason
        return (
            ("Compacted", "summary", outcome.reason)
            if outcome.status == "compacted"
            else ("Unchanged", "headroom", outcome.reason)
        )
    if preview.standing == "outdated":
        titles = [str(Policy.model_fields[key].title).lower() for key in changed(stored, preview.policy, plan)]
        since = ", ".join(titles[:3]) + " and more" * (len(titles) > 3) if titles else "the conversation or its inputs"
        return "Out of date", "outdated", f"{stored.model} wrote this summary under other settings. Changed: {since}."
    cost = "cost unknown" if stored.cost is None else cost_text(stored.cost, resolve(stored.model).price_assumed)
    guard = "The fact guard is off."
    if preview.policy.fact_guard:
        guard = f"The fact guard put back {counted(len(outcome.restored), 'value')}."
    return "Model summary", "summary", f"By {stored.model} in {stored.seconds:.1f} s, {cost}. {guard}"


def _summarize_button(preview: Preview, plan: Plan) -> None:
    model = resolve(plan.endpoint.model)
    if preview.policy.summarizer == "current" and model.saved is None:
        link("Models", f"Set up {plain(shorten(model.name, 40))}")
        return
    job = _job(KIND, preview.subject)
    where = f" at {plan.endpoint.api_base}" if plan.endpoint.api_base else ""
    st.button(
        plain(f"Summarize · {_price(plan.endpoint, plan.usage)}"),
        key="tune-summarize",
        type="secondary" if preview.standing == "other_guard" else "primary",
        icon=":material/auto_awesome:",
        help=plain(
            f"{counted(plan.calls, 'call')} to {model.name}{where}, with about {plan.usage.input_tokens:,} tokens in "
            f"and {plan.usage.output_tokens:,} out. The result is stored and reused."
        ),
        disabled=bool(job and job.running),
        on_click=callback(start_summary),
        args=(preview.subject, preview.policy, plan),
    )


def _embed_button(preview: Preview, endpoint: Endpoint) -> None:
    def work(job: jobs.Job) -> None:
        client = EmbeddingClient(preview.subject, job=job)
        replace(preview, using=client).work_out()
        job.report()
        if client.failure:
            raise client.failure

    key, tokens = str(preview.subject.entry.id), preview.before.history
    job, price = _job(_EMBEDDING, preview.subject), _price(endpoint, Usage(tokens, 0))
    st.button(
        plain(f"Embed with {shorten(endpoint.model, 40)} · about {tokens:,} tokens · {price}"),
        key="tune-embed",
        disabled=bool(job and job.running),
        on_click=callback(lambda: jobs.start(_EMBEDDING, key, work, text="Embedding…")),
    )


def _price(endpoint: Endpoint, usage: Usage) -> str:
    saved = resolve(endpoint.model).saved
    prices = prices_at(endpoint, saved.prices if saved else None)
    return f"≈ {cost_text(prices.cost(usage), prices.assumed)}" if prices else "price unknown"
