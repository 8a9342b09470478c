"""Models' summaries: what one would cost, making it in a job, and finding it again."""

import hashlib
from dataclasses import asdict, dataclass
from typing import Any, Literal

from compactlab.engine.compactor import Compactor
from compactlab.engine.policy import Policy
from compactlab.engine.summary.writing import MODEL_SHARE
from compactlab.engine.tokens import Meter
from compactlab.models.calls import Endpoint, ModelError, Request, Usage
from compactlab.store.values import pack
from compactlab.ui import jobs
from compactlab.ui.registry import resolve
from compactlab.ui.tune.clients import SummarizingClient
from compactlab.ui.tune.subject import Subject

KIND = "tune-summary"
_SEARCHED = 50

Standing = Literal["current", "other_guard", "outdated"]


@dataclass(frozen=True)
class Stored:
    text: str
    """As the model wrote it. The fact guard runs again on every view."""
    model: str
    settings: dict[str, Any]
    inputs: list[Any]
    asked: str
    """A digest of the requests, which any other settings that lead to the same requests share."""
    asked_with_other_guard: str
    cost: float | None
    seconds: float


@dataclass(frozen=True)
class Plan:
    """The calls that a model summary would take."""

    endpoint: Endpoint
    calls: int
    usage: Usage
    asked: str


def summarizer_endpoint(policy: Policy) -> Endpoint | None:
    """None for `builtin`, and for `current` with no target model."""
    if isinstance(policy.summarizer, Endpoint):
        return policy.summarizer
    current = policy.summarizer == "current" and policy.target_models
    return resolve(policy.target_models[0]).endpoint if current else None


def plan_summary(subject: Subject, policy: Policy, endpoint: Endpoint) -> Plan:
    requests = _requests(subject, policy)
    meter, length = Meter.for_models(policy, [endpoint.model]), policy.summary_tokens or policy.history_tokens
    asked = [meter.messages(request.messages) for request in requests]
    longest = int(length * MODEL_SHARE)
    written = [min(longest, request.max_tokens or length, size) for request, size in zip(requests, asked, strict=True)]
    # Each further call also reads the summary so far.
    read = sum(asked) + sum(written[:-1])
    return Plan(endpoint, len(requests), Usage(read, sum(written)), _digest(endpoint, requests))


def find_summary(subject: Subject, policy: Policy, plan: Plan) -> tuple[Stored, Standing] | None:
    """The summary made for these requests or, failing that, the conversation's latest."""
    stored = [Stored(**fields) for fields in subject.store.results.latest(KIND, subject.entry.id, _SEARCHED)]
    for summary in stored:
        # A call corrects the model's token counts, which may not put the summary that it has just made out of date.
        same = summary.inputs == _inputs(subject) and summary.settings == _settings(policy, plan.endpoint)
        if same or summary.asked == plan.asked:
            return summary, "current"
    for summary in stored:
        only_guard = summary.inputs == _inputs(subject) and changed(summary, policy, plan) == ["fact_guard"]
        if only_guard or summary.asked_with_other_guard == plan.asked:
            return summary, "other_guard"
    return (stored[0], "outdated") if stored else None


def changed(summary: Stored, policy: Policy, plan: Plan) -> list[str]:
    """The policy keys that differ from when the summary was made."""
    return [key for key, value in _settings(policy, plan.endpoint).items() if summary.settings.get(key) != value]


def start_summary(subject: Subject, policy: Policy, plan: Plan) -> None:
    """One job to a conversation, so that its progress stays on the screen while sliders move."""

    def work(job: jobs.Job) -> None:
        job.live = plan.asked
        client = SummarizingClient(subject, endpoint=plan.endpoint, job=job, expected=plan.calls)
        outcome = subject.build(policy, client).outcome
        if outcome.status == "failed" or not client.answered:
            job.report()
            raise ModelError(outcome.reason)
        model, replies = resolve(plan.endpoint.model), [reply for _, reply in client.answered]
        costs = [cost for reply in replies if (cost := model.cost(reply.usage)) is not None]
        summary = Stored(
            text=replies[-1].text,
            model=model.name,
            settings=_settings(policy, plan.endpoint),
            inputs=_inputs(subject),
            asked=plan.asked,
            asked_with_other_guard=_digest(
                plan.endpoint, _requests(subject, policy.replace(fact_guard=not policy.fact_guard))
            ),
            cost=sum(costs) if len(costs) == len(replies) else None,
            seconds=sum(reply.seconds for reply in replies),
        )
        key = f"{subject.entry.id}:{plan.asked}"
        subject.store.results.put(KIND, key, asdict(summary), conversation=subject.entry.id)

    jobs.start(KIND, str(subject.entry.id), work, text=f"{plan.endpoint.model} is summarizing…")


def _requests(subject: Subject, policy: Policy) -> list[Request]:
    tools = subject.conversation.tools
    return Compactor(policy).planned_calls(subject.messages, now=subject.now, tools=tools, knowledge=subject.passages)


def _digest(endpoint: Endpoint, requests: list[Request]) -> str:
    asked = [endpoint.model, endpoint.api_base, [request.messages for request in requests]]
    return hashlib.sha256(pack(asked)).hexdigest()


def _settings(policy: Policy, endpoint: Endpoint) -> dict[str, Any]:
    settings = policy.model_dump(mode="json", exclude={"model_limits"}) | {"summarizer": endpoint.model_dump()}
    return {key: value for key, value in settings.items() if Policy.applies(key, policy.mode)}


def _inputs(subject: Subject) -> list[Any]:
    return [subject.entry.length, subject.question, subject.knowledge, subject.now]
