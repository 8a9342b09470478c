"""Choosing what Tune shows: a model's stored summaries if they fit the settings, and otherwise the built-in's."""

from collections.abc import Callable, Hashable

from compactlab.engine.policy import Policy
from compactlab.models.calls import Endpoint
from compactlab.ui.tune.building import (
    Built,
    build,
    estimate_summaries,
    is_written,
    with_other_guard,
    with_stored_summaries,
)
from compactlab.ui.tune.clients import TuneClient
from compactlab.ui.tune.preview import Preview, Summarizing
from compactlab.ui.tune.subject import Subject
from compactlab.ui.tune.summaries import SummaryRun, counted_as_then, last_failure, summarizer_endpoint, summary_runs
from compactlab.ui.tune.timeline import Timeline, timeline_of


def preview_of(subject: Subject, policy: Policy) -> Preview:
    """No model is called."""
    if endpoint := summarizer_endpoint(policy):
        return _with_a_model(subject, policy, endpoint)
    return _built_in(subject, policy)


def _built_in(subject: Subject, policy: Policy) -> Preview:
    plain = policy.replace(summarizer="builtin")
    timeline = timeline_of(subject, plain)

    def preview() -> Preview:
        built = build(subject, plain, TuneClient(subject), timeline)
        return Preview(subject, policy, built, timeline, _unplayed(timeline))

    return _remembered(subject, policy, [timeline], (), preview)


def _with_a_model(subject: Subject, shipped: Policy, endpoint: Endpoint) -> Preview:
    runs = summary_runs(subject)
    policy = counted_as_then(shipped, endpoint, runs)
    timeline, failure = timeline_of(subject, policy, endpoint), last_failure(subject, policy, endpoint)
    charted = timeline if timeline.all_real else timeline_of(subject, policy.replace(summarizer="builtin"))

    def preview() -> Preview:
        waiting = not subject.now and not timeline.done and timeline.real < subject.index
        built = None if waiting else with_stored_summaries(subject, policy, endpoint, timeline)
        written = built is not None and is_written(subject, built, timeline)
        finished = written and (subject.now or timeline.all_real)
        if not (written or failure):
            built = _under_other_guard(subject, policy, endpoint, runs)
        summarizing = Summarizing(
            endpoint,
            None if finished else estimate_summaries(subject, policy, endpoint, timeline),
            finished,
            next((run for run in runs if run.text), None),
            "" if finished else failure,
            written and policy != shipped,
        )
        built = built or _built_in(subject, policy).built
        return Preview(subject, policy, built, charted, _unplayed(charted, timeline), summarizing)

    return _remembered(subject, shipped, [charted, timeline], (failure, repr(runs)), preview)


def _remembered(
    subject: Subject, policy: Policy, timelines: list[Timeline], more: Hashable, preview: Callable[[], Preview]
) -> Preview:
    if policy.embedding:  # A job may have stored more vectors since the last run.
        return preview()
    played = tuple((timeline, timeline.done, len(timeline.steps) >= subject.index) for timeline in timelines)
    return subject.remembered(("preview", subject, policy.model_dump_json(), played, more), preview)


def _unplayed(*timelines: Timeline) -> list[Timeline]:
    return [timeline for timeline in dict.fromkeys(timelines) if not timeline.done]


def _under_other_guard(subject: Subject, policy: Policy, endpoint: Endpoint, runs: list[SummaryRun]) -> Built | None:
    if not any(run.changed(policy, endpoint) == ["fact_guard"] for run in runs):
        return None
    other = policy.replace(fact_guard=not policy.fact_guard)
    timeline = timeline_of(subject, other, endpoint)
    built = with_stored_summaries(subject, other, endpoint, timeline)
    return with_other_guard(subject, policy, endpoint, built) if is_written(subject, built, timeline) else None
