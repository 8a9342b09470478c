"""All that Tune shows for one policy and one conversation."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from compactlab.caching import SharedCache
from compactlab.engine.audit import AuditedFact, audit, find_facts, visible_text
from compactlab.engine.compactor import Compactor
from compactlab.engine.context import Context, Tokens
from compactlab.engine.conversation import Probe
from compactlab.engine.history import read_message
from compactlab.engine.languages.overruling import find_instructions
from compactlab.engine.matching import Haystack
from compactlab.engine.policy import Policy
from compactlab.errors import CompactlabError
from compactlab.ui import jobs
from compactlab.ui.tune.budget import ModelBudget, charted_models, model_budget
from compactlab.ui.tune.clients import ReplayClient
from compactlab.ui.tune.subject import Subject
from compactlab.ui.tune.summaries import KIND, Plan, Standing, Stored, find_summary, plan_summary, summarizer_endpoint

T = TypeVar("T")

_memo: SharedCache[Hashable, Any] = SharedCache(120, lambda value: 6 if isinstance(value, Preview) else 1)
# The keys that change how the whole history is counted.
_COUNTING = {"target_models", "tokenizer", "model_limits", "filter_instructions", "system_precedence"}


def _remembered(key: Hashable, compute: Callable[[], T]) -> T:
    value: T = _memo.get(key, compute)
    return value


@dataclass
class Preview:
    subject: Subject
    policy: Policy
    plan: Plan | None = None
    """None unless a model would write the summary."""
    stored: Stored | None = None
    standing: Standing | None = None
    failure: str = ""
    """Why the model's summary under these very settings failed."""
    using: ReplayClient | None = None
    """In place of the client that cannot call out."""

    def __post_init__(self) -> None:
        self.client = self.using or ReplayClient(self.subject)
        self.client.summary, self.client.error = self.stored.text if self.stored else "", self.failure
        self._policy = self.policy if self.stored or self.failure else self.policy.replace(summarizer="builtin")
        self.context: Context | None = None
        self.error = ""
        try:
            self.context = self.subject.build(self._policy, self.client)
        except CompactlabError as error:
            self.error = str(error)

    def work_out(self) -> None:
        """Does the slow parts at once. A page that then arrives in one piece is laid out once."""
        _ = self.before, self.budgets, self.fact_counts, self.answers, self.instructions

    @property
    def stands_in(self) -> bool:
        """Whether the built-in summary is shown where the policy would have a model's."""
        return self._policy.summarizer != self.policy.summarizer and bool(self.context and self.context.summary)

    @cached_property
    def before(self) -> Tokens:
        return replace(self._whole(None), knowledge=self.context.tokens.knowledge if self.context else 0)

    @cached_property
    def budgets(self) -> list[ModelBudget]:
        tools = self.subject.conversation.tools
        models = charted_models(self.policy)
        return [model_budget(self.policy, model, self._whole(model), self.context, tools) for model in models]

    @cached_property
    def facts(self) -> list[AuditedFact]:
        if (context := self.context) is None:
            return []
        history, fields = self.subject.conversation.messages, self.policy.required_fields
        key = ("facts", self.subject.store, self.subject.entry, fields)
        facts = _remembered(key, lambda: find_facts(history, fields))
        # In `full` no slider changes what is sent, and that is too much to read again at every move.
        whole = self.policy.mode == "full" and (self.subject, self.policy.model_dump_json(include=_COUNTING))
        return _remembered((key, whole), lambda: audit(facts, context)) if whole else audit(facts, context)

    @cached_property
    def fact_counts(self) -> Counter[str]:
        return Counter(found.status for found in self.facts)

    @cached_property
    def answers(self) -> list[tuple[Probe, bool]]:
        """Each follow-up question, and whether the context holds its answer."""
        probes = [probe for probe in self.subject.conversation.probes if probe.upto is None]
        if self.context is None or not probes:
            return []
        shown = _without_question(self.context, self.subject.question)
        held = (self._asked(probe) if self.policy.mode == "hybrid" else shown for probe in probes)
        return [(probe, any(a in text for a in probe.answers)) for probe, text in zip(probes, held, strict=True)]

    @property
    def instructions(self) -> list[tuple[int, str]]:
        """Sentences that try to overrule the system prompt, each with its message's index."""
        return _remembered(
            ("instructions", self.subject.store, self.subject.entry),
            lambda: [
                (index, sentence)
                for index, message in enumerate(self.subject.conversation.messages)
                if message["role"] not in ("system", "developer")
                for sentence in find_instructions(read_message(message).text)
            ],
        )

    def _whole(self, model: str | None) -> Tokens:
        subject, counting = self.subject, self.policy.model_dump_json(include=_COUNTING)
        return _remembered(
            ("whole", subject, counting, model),
            lambda: Compactor(self.policy).full_tokens(subject.messages, model=model, tools=subject.conversation.tools),
        )

    def _asked(self, probe: Probe) -> Haystack:
        """Recall depends on the question, so each follow-up gets the context that it would really get."""
        assert self.context
        subject = replace(self.subject, question=probe.question)
        try:
            context = Compactor(self._policy, self.client).build(
                subject.messages, self.context.state, tools=subject.conversation.tools, knowledge=subject.passages
            )
        except CompactlabError:
            return Haystack("")
        return _without_question(context, probe.question)


def preview_of(subject: Subject, policy: Policy) -> Preview:
    settings = policy.model_dump_json()
    endpoint = summarizer_endpoint(policy) if policy.summarizes else None
    plan = endpoint and _remembered(("plan", subject, settings, endpoint), lambda: _plan(subject, policy))
    if not (plan and plan.calls):
        plan = None
    stored, standing = (plan and find_summary(subject, policy, plan)) or (None, None)
    job = jobs.find(KIND, str(subject.entry.id))
    failure = job.error if plan and job and job.live == plan.asked and standing != "current" else ""
    if failure:
        stored = standing = None
    if policy.embedding:  # A job may have stored more vectors since the last run.
        return Preview(subject, policy, plan, stored, standing, failure)
    key = ("preview", subject, settings, plan, stored and (stored.asked, stored.text), standing, failure)
    return _remembered(key, lambda: Preview(subject, policy, plan, stored, standing, failure))


def _plan(subject: Subject, policy: Policy) -> Plan | None:
    endpoint = summarizer_endpoint(policy)
    try:
        return plan_summary(subject, policy, endpoint) if endpoint else None
    except CompactlabError:
        return None  # Building the context fails in the same way, and shows the cause.


def _without_question(context: Context, question: str) -> Haystack:
    text = visible_text(context.messages)
    return Haystack(text.removesuffix(question))
