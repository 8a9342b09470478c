"""All that Tune shows for one policy and one request of a conversation."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

from compactlab.engine.audit import AuditedFact, Fact, audit, find_facts, visible_text
from compactlab.engine.context import Context, Tokens
from compactlab.engine.conversation import Probe
from compactlab.engine.history import read_message
from compactlab.engine.languages.overruling import find_instructions
from compactlab.engine.matching import Haystack
from compactlab.engine.policy import Policy
from compactlab.errors import CompactlabError
from compactlab.lab.paid.estimate import Estimate
from compactlab.models.calls import Endpoint
from compactlab.ui.tune.budget import ModelBudget, charted_models, model_budget
from compactlab.ui.tune.building import Built
from compactlab.ui.tune.subject import Subject
from compactlab.ui.tune.summaries import SummaryRun
from compactlab.ui.tune.timeline import Timeline
from compactlab.ui.tune.whole_history import COUNTING, whole_tokens


@dataclass(frozen=True)
class Summarizing:
    """Where things stand with the model that the policy has write its summaries."""

    endpoint: Endpoint
    estimate: Estimate | None
    """Of what is not written yet. None while a long conversation is being replayed."""
    finished: bool
    earlier: SummaryRun | None
    """The latest run, which may have been made under other settings."""
    failure: str
    """Why a run under these very settings failed."""
    recounted: bool
    """Whether a token correction has changed since the summaries were written."""


@dataclass
class Preview:
    subject: Subject
    policy: Policy
    built: Built
    timeline: Timeline
    """The one to chart."""
    unplayed: list[Timeline]
    summarizing: Summarizing | None = None

    def work_out(self) -> None:
        """Does the slow parts at once. A page that then arrives in one piece is laid out once."""
        _ = self.before, self.budgets, self.fact_counts, self.answers, self.instructions

    @property
    def context(self) -> Context | None:
        return self.built.context

    @property
    def stands_in(self) -> bool:
        """Whether the built-in summary is shown where the policy would have a model's."""
        replaced = self.built.policy.summarizer == "builtin" != self.policy.summarizer
        return replaced and self.policy.summarizes and bool(self.context and self.context.summary)

    @cached_property
    def before(self) -> Tokens:
        return replace(self._whole(None), knowledge=self.context.tokens.knowledge if self.context else 0)

    @cached_property
    def budgets(self) -> list[ModelBudget]:
        compactor, tools = self.subject.compactor(self.policy), self.subject.conversation.tools
        return [
            model_budget(compactor, model, self._whole(model), self.context, tools)
            for model in charted_models(self.policy)
        ]

    @cached_property
    def facts(self) -> list[AuditedFact]:
        if (context := self.context) is None:
            return []
        subject, fields = self.subject, self.policy.required_fields
        facts = subject.remembered(("facts", fields), lambda: find_facts(subject.conversation.messages, fields))
        if len(subject.history) < len(subject.conversation.messages):
            facts = subject.remembered(("facts", fields, subject.index), lambda: _known(facts, len(subject.history)))
        if self.policy.mode != "full":
            return audit(facts, context)
        # In `full` no slider changes what is sent, and that is too much to read again at every move.
        key = "audit", fields, subject, self.policy.model_dump_json(include=COUNTING)
        return subject.remembered(key, lambda: audit(facts, context))

    @cached_property
    def fact_counts(self) -> Counter[str]:
        return Counter(found.status for found in self.facts)

    @cached_property
    def answers(self) -> list[tuple[Probe, bool]]:
        """Each follow-up question whose answer has been said by now, and whether the context holds it."""
        subject, said = self.subject, len(self.subject.history)
        at_end = subject.index == subject.requests - 1
        asked = (probe for probe in subject.conversation.probes if probe.upto is None)
        probes = [probe for probe in asked if (at_end if probe.source is None else probe.source < said)]
        if self.context is None or not probes:
            return []
        shown = _without_question(self.context, "" if subject.is_logged else subject.question)
        held = (self._asked(probe, shown) if self.policy.mode == "hybrid" else shown for probe in probes)
        return [(probe, any(a in text for a in probe.answers)) for probe, text in zip(probes, held, strict=True)]

    @cached_property
    def instructions(self) -> list[tuple[int, str]]:
        """Sentences that try to overrule the system prompt, each with its message's index."""
        found = self.subject.remembered(
            "instructions",
            lambda: [
                (index, sentence)
                for index, message in enumerate(self.subject.conversation.messages)
                if message["role"] not in ("system", "developer")
                for sentence in find_instructions(read_message(message).text)
            ],
        )
        return [flagged for flagged in found if flagged[0] < len(self.subject.history)]

    def _whole(self, model: str | None) -> Tokens:
        key = "whole", self.subject, self.policy.model_dump_json(include=COUNTING), model
        return self.subject.remembered(key, lambda: whole_tokens(self.subject, self.policy, model))

    def _asked(self, probe: Probe, shown: Haystack) -> Haystack:
        """Recall depends on the question, so each follow-up gets the context that it would really get."""
        assert self.context
        subject, messages = self.subject, [*self.subject.history, {"role": "user", "content": probe.question}]
        try:
            context = subject.compactor(self.built.policy, self.built.client).build(
                messages, self.context.state, tools=subject.conversation.tools, knowledge=subject.passages
            )
        except CompactlabError:
            return Haystack("")
        # It fails where this question would need a summary that the model has not written.
        return shown if context.outcome.status == "failed" else _without_question(context, probe.question)


def _known(facts: list[tuple[int, Fact]], length: int) -> list[tuple[int, Fact]]:
    """The facts as they stood after the first `length` messages."""
    said = {fact.text for index, fact in facts if index < length}
    return [
        (index, fact if fact.replaced_by is None or fact.replaced_by in said else replace(fact, replaced_by=None))
        for index, fact in facts
        if index < length
    ]


def _without_question(context: Context, question: str) -> Haystack:
    return Haystack(visible_text(context.messages).removesuffix(question))
