"""The only buttons on Tune that spend money, and the progress of what they start."""

from dataclasses import replace
from typing import Any

import streamlit as st

from compactlab.lab.paid.bill import total_cost
from compactlab.models.calls import Endpoint, Usage
from compactlab.text import plain, shorten
from compactlab.ui.shared import jobs
from compactlab.ui.shared.errors import show_error
from compactlab.ui.shared.evidence.paid_jobs import caller_for
from compactlab.ui.shared.model_registry import model_at
from compactlab.ui.shared.page_parts import link
from compactlab.ui.tune.preview import Preview, Summarizing
from compactlab.ui.tune.subject import Subject
from compactlab.ui.tune.summaries import KIND, start_summary

_EMBEDDING = "tune-embedding"


def running_jobs(subject: Subject) -> list[jobs.Job]:
    return [job for kind in (KIND, _EMBEDDING) if (job := _job(kind, subject)) and job.running]


def progress(running: list[jobs.Job]) -> None:
    for job in running:
        if (seen := jobs.watch(job.kind, job.key)) and not seen.running:
            st.rerun()  # It ended while the preview was being worked out.


def summarize_button(preview: Preview, summarizing: Summarizing) -> None:
    endpoint, estimate = summarizing.endpoint, summarizing.estimate
    if preview.policy.summarizer == "current" and model_at(endpoint).saved is None:
        link("Models", f"Set up {plain(shorten(endpoint.model, 40))}")
        return
    label, hint = "Summarize", "Its cost is being worked out."
    if estimate:
        price = "price unknown" if estimate.unpriced else total_cost(estimate.cost, estimate.assumed, (), "≈ ")
        label += f" · {price}"
        where = f" at {endpoint.api_base}" if endpoint.api_base else ""
        what = "the summary of /compact" if preview.subject.now else "each summary that production would need"
        hint = f"{endpoint.model}{where} writes {what}: {estimate} The replies are stored and reused."
    kind = "secondary" if preview.built.how == "other_guard" else "primary"
    if _pressed(KIND, preview.subject, label, estimate is not None, help=plain(hint), type=kind):
        start_summary(preview.subject, preview.policy, endpoint)
        st.rerun()


def embed_button(preview: Preview, endpoint: Endpoint) -> None:
    subject, built = preview.subject, preview.built

    def work(job: jobs.Job) -> None:
        job.live = endpoint
        client = replace(built.client, embedder=caller_for(job).about(subject.conversation))
        # With nothing kept, every old message is embedded, so a slider that moves the cut needs no further call.
        replace(subject, now=True).build(built.policy.replace(summarizer="builtin", keep_recent=0), client)
        if built.context:
            subject.build(built.policy, client, built.context.state)
        replace(preview, built=replace(built, client=client)).work_out()
        job.report()
        if client.failure:
            raise client.failure

    model, tokens = model_at(endpoint), preview.before.history
    price = f"≈ {model.cost_text(Usage(tokens, 0))}" if model.prices else "price unknown"
    if _pressed(_EMBEDDING, subject, f"Embed with {shorten(endpoint.model, 40)} · about {tokens:,} tokens · {price}"):
        jobs.start(_EMBEDDING, str(subject.entry.id), work, text="Embedding…")
        st.rerun()
    if (job := _job(_EMBEDDING, subject)) and job.error and job.live == endpoint:
        show_error(job.error)


def _pressed(kind: str, subject: Subject, label: str, ready: bool = True, **looks: Any) -> bool:
    """The click is acted on once the page has been worked out again, so text that was typed just before it counts."""
    job, clicked = _job(kind, subject), f"{kind}-clicked"
    st.button(
        plain(label),
        key=f"{kind}-button",
        disabled=not ready or bool(job and job.running),
        on_click=st.session_state.update,
        args=({clicked: True},),
        **looks,
    )
    return bool(st.session_state.pop(clicked, False))


def forget_clicks() -> None:
    """A click whose button has gone must not start work when the button comes back."""
    for kind in (KIND, _EMBEDDING):
        st.session_state.pop(f"{kind}-clicked", None)


def _job(kind: str, subject: Subject) -> jobs.Job | None:
    return jobs.find(kind, str(subject.entry.id))
