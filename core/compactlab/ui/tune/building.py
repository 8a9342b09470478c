"""The context of the request that Tune shows: with a model's summaries where they are stored, else the built-in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from compactlab.engine.context import Context, Outcome, SummaryCall
from compactlab.engine.policy import Policy
from compactlab.errors import CompactlabError
from compactlab.lab.paid.estimate import Estimate
from compactlab.models.calls import Endpoint, Reply
from compactlab.ui.tune.clients import TuneClient
from compactlab.ui.tune.subject import Subject
from compactlab.ui.tune.timeline import Timeline, rehearsing

_ANY_LENGTH = 10**9


@dataclass(frozen=True)
class Built:
    policy: Policy
    """What it was built under, which has the built-in summarizer where that stands in for a model."""
    client: TuneClient
    context: Context | None
    error: str = ""
    earlier: Sequence[Outcome] = ()
    """Of the requests before it."""
    how: Literal["exact", "without_replay", "other_guard"] = "exact"

    @property
    def outcomes(self) -> list[Outcome]:
        return [*self.earlier, *([self.context.outcome] if self.context else [])]

    @property
    def calls(self) -> list[SummaryCall]:
        return [call for outcome in self.outcomes for call in outcome.calls]

    @property
    def last_summary(self) -> Outcome | None:
        """The latest compaction in which a model wrote."""
        return next((outcome for outcome in reversed(self.outcomes) if outcome.calls), None)


def build(subject: Subject, policy: Policy, client: TuneClient, timeline: Timeline, after: int | None = None) -> Built:
    """With the state that the first `after` requests left, which are by default all before the one shown."""
    after = 0 if subject.now else subject.index if after is None else after
    waiting = len(timeline.steps) < after
    earlier = [] if waiting else [step.outcome for step in timeline.steps[:after]]
    try:
        context = subject.build(policy, client, None if waiting else timeline.state_before(after))
    except CompactlabError as error:
        return Built(policy, client, None, str(error))
    needs_state = policy.summarizes or (policy.mode != "full" and subject.tool_names)
    return Built(policy, client, context, "", earlier, "without_replay" if waiting and needs_state else "exact")


def with_stored_summaries(subject: Subject, policy: Policy, endpoint: Endpoint, timeline: Timeline) -> Built:
    """Its outcome is `failed` where a summary is lacking, and it is then what production sends after a failure."""
    return build(subject, policy, TuneClient(subject, endpoint), timeline, min(subject.index, timeline.real))


def is_written(subject: Subject, built: Built, timeline: Timeline) -> bool:
    reached = subject.now or timeline.real >= subject.index
    return reached and built.context is not None and built.context.outcome.status != "failed"


def estimate_summaries(subject: Subject, policy: Policy, endpoint: Endpoint, timeline: Timeline) -> Estimate | None:
    """What Summarize would spend. None until the timeline has been played."""
    if not (subject.now or timeline.done):
        return None
    client, rehearsal = rehearsing(subject, endpoint)
    if subject.now or not subject.is_logged or subject.passages:
        build(subject, policy, client, timeline)
    if not subject.now and timeline.rehearsal:
        rehearsal.include(timeline.rehearsal)
    return rehearsal.estimate


def with_other_guard(subject: Subject, policy: Policy, endpoint: Endpoint, other: Built) -> Built | None:
    """The last compaction of `other` done again with the same words, so that the guard's switch needs no call.

    None if the words would no longer stand for the same messages.
    """
    state, texts = other.context and other.context.state, [call.reply.text.strip() for call in other.calls]
    if not (state and texts):
        return None
    held = (state[part] for part in ("summary", "record") if state[part])
    words = (next((text for text in reversed(texts) if part.startswith(text)), "") for part in held)
    client = TuneClient(subject, answer=lambda request: Reply(next(words, "")))
    # With room for anything, there is one call for the earlier turns and one for the steps.
    policy = policy.replace(summarizer=endpoint.model_copy(update={"context_window": _ANY_LENGTH}))
    last = max(at for at, outcome in enumerate(other.outcomes) if outcome.calls)
    then = subject if subject.now else replace(subject, request=last, now=True)
    try:
        compacted = then.build(policy, client)
        context = compacted if then.index == subject.index else subject.build(policy, client, compacted.state)
    except CompactlabError:
        return None
    if context.outcome.status == "failed" or (context.state or {}).get("covered") != state["covered"]:
        return None
    # The calls that were really made are the ones to report.
    paid = replace(compacted.outcome, calls=other.outcomes[last].calls)
    context = replace(context, outcome=replace(context.outcome, calls=()))
    return Built(policy, client, context, earlier=[*other.outcomes[:last], paid], how="other_guard")
