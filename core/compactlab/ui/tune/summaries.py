"""Models' summaries: making them in a job, and remembering the settings that they were made under.

The replies themselves are stored by their requests, as for all paid work, so Tune finds those of any other page too.
"""

import hashlib
from dataclasses import asdict, dataclass
from typing import Any

from compactlab.engine.context import Outcome
from compactlab.engine.policy import ModelLimits, Policy
from compactlab.models.calls import Endpoint, ModelError, Reply, Request
from compactlab.store.packing import pack
from compactlab.ui.shared import jobs
from compactlab.ui.shared.evidence.paid_jobs import caller_for, using
from compactlab.ui.shared.model_registry import resolve
from compactlab.ui.shared.working_policy import loaded_models
from compactlab.ui.tune.clients import TuneClient
from compactlab.ui.tune.subject import Subject
from compactlab.ui.tune.timeline import Timeline

KIND = "tune-summary"
_SEARCHED = 50


@dataclass(frozen=True)
class SummaryRun:
    """One press of Summarize."""

    text: str
    """The last thing that the model wrote. It is empty if the run did not finish."""
    model: str
    settings: dict[str, Any]
    scales: dict[str, float] | None = None
    """By model, the token corrections at the time."""

    def changed(self, policy: Policy, endpoint: Endpoint) -> list[str]:
        """The policy's keys that have other values now."""
        return [key for key, value in _settings(policy, endpoint).items() if self.settings.get(key, value) != value]


def summarizer_endpoint(policy: Policy) -> Endpoint | None:
    """None for a mode without summaries, for `builtin`, and for `current` with no target model."""
    if not policy.summarizes:
        return None
    if isinstance(policy.summarizer, Endpoint):
        return policy.summarizer
    current = policy.summarizer == "current" and policy.target_models
    return resolve(policy.target_models[0]).endpoint if current else None


def summary_runs(subject: Subject) -> list[SummaryRun]:
    """The conversation's latest, newest first."""
    stored = subject.store.results.latest(KIND, subject.entry.id, _SEARCHED)
    return [SummaryRun(run["text"], run["model"], run["settings"], run.get("scales")) for run in stored]


def counted_as_then(policy: Policy, endpoint: Endpoint, runs: list[SummaryRun]) -> Policy:
    """A call corrects the model's token counts, which may not put the summaries that it has just made out of date."""
    run = next((run for run in runs if not set(run.changed(policy, endpoint)) - {"fact_guard"}), None)
    if run is None or run.scales is None:
        return policy
    limits = dict(policy.model_limits)
    for name in {*limits, *run.scales} - set(loaded_models()):
        limits[name] = limits.get(name, ModelLimits()).model_copy(update={"token_scale": run.scales.get(name, 1.0)})
    return policy.replace(model_limits={name: limit for name, limit in limits.items() if limit != ModelLimits()})


def last_failure(subject: Subject, policy: Policy, endpoint: Endpoint) -> str:
    """Why the last run failed, if it was asked for just what is shown now."""
    job = jobs.find(KIND, str(subject.entry.id))
    return job.error if job and job.live == _asked(subject, policy, endpoint) else ""


def start_summary(subject: Subject, policy: Policy, endpoint: Endpoint) -> None:
    """Writes every summary that production would, or that of /compact. What is stored is not paid for again."""

    def record(text: str) -> None:
        scales = {name: limits.token_scale for name, limits in policy.model_limits.items()}
        run = SummaryRun(text, endpoint.model, _settings(policy, endpoint), scales)
        key = f"{subject.entry.id}:{_digest(run.settings)}"
        subject.store.results.put(KIND, key, asdict(run), conversation=subject.entry.id)

    def work(job: jobs.Job) -> None:
        job.live = _asked(subject, policy, endpoint)
        paying, written = caller_for(job).about(subject.conversation), [""]

        def answer(request: Request) -> Reply:
            job.report(text=f"{endpoint.model} is summarizing, call {len(written):,}…")
            reply = paying.complete(request)
            written.append(reply.text)
            return reply

        def check(outcome: Outcome) -> None:
            job.report()
            if outcome.status == "failed":
                if client.last_request:  # A reply that the engine refused must not come back at the next press.
                    subject.store.replies.forget(client.last_request)
                raise ModelError(outcome.reason)

        client, state = TuneClient(subject, endpoint, answer), None
        with using([subject.entry.id]):
            record("")
            if not subject.now:
                timeline = Timeline(subject, policy, client)
                for step in timeline.play():
                    if step.tokens is not None:
                        check(step.outcome)
                state = timeline.state_before(subject.index)
            check(subject.build(policy, client, state).outcome)
            record(written[-1])

    jobs.start(KIND, str(subject.entry.id), work, text=f"{endpoint.model} is summarizing…")


def _asked(subject: Subject, policy: Policy, endpoint: Endpoint) -> str:
    inputs = [subject.entry.revision, subject.question, subject.knowledge, subject.now, subject.index]
    return _digest([_settings(policy, endpoint), inputs])


def _digest(value: Any) -> str:
    return hashlib.sha256(pack(value)).hexdigest()


def _settings(policy: Policy, endpoint: Endpoint) -> dict[str, Any]:
    settings = policy.model_dump(mode="json", exclude={"model_limits"}) | {"summarizer": endpoint.model_dump()}
    return {key: value for key, value in settings.items() if Policy.applies(key, policy.mode)}
