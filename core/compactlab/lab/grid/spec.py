"""What a grid is to run."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from compactlab.engine.conversation import Conversation, ProbeOrigin
from compactlab.engine.policy import Policy
from compactlab.errors import InputError
from compactlab.lab.grid.result import FULL, WINDOW, Question
from compactlab.lab.naming import describe, distinct
from compactlab.lab.paid.model import Model
from compactlab.lab.probes import MOST_FOUND, SOURCES, asked, collect
from compactlab.lab.turn_by_turn import Method, models_called
from compactlab.models.calls import Endpoint

MOST_ASKED = 10
NO_PROBES = (
    "There are no probes to score: no reply reuses a value from much earlier, and the chosen sources give no other. "
    "Use longer conversations, or add probes of your own."
)
# What decides how tokens are counted, which a control shares with the policy that it is compared to.
_COUNTING = ("tokenizer", "target_models", "model_limits", "context_window", "usable_share", "reply_tokens")


@dataclass(frozen=True)
class Grid:
    conversations: Sequence[Conversation]
    policies: Mapping[str, Policy] | Sequence[Policy] = (Policy(),)
    models: Sequence[str | Endpoint | Model] = ()
    """With none, a probe passes if the context holds its value."""
    sources: Collection[ProbeOrigin] = tuple(SOURCES)
    most: int | None = None
    """Probes from each automatic source in one conversation. Unset, it is 50, or 10 where models are asked."""
    method: Method = "turns"
    judge: str | Endpoint | Model | None = None
    reply_tokens: int = 1000
    controls: bool = True
    question: str = field(default="", kw_only=True)
    """One question in place of the probes. It is graded only if a stored probe asks the same."""

    @cached_property
    def named_policies(self) -> dict[str, Policy]:
        """The controls follow the policies. The window has the first policy's budget."""
        given = (
            self.policies.items() if isinstance(self.policies, Mapping) else [(describe(p), p) for p in self.policies]
        )
        if not given:
            raise InputError("Choose at least one policy.")
        names, policies = zip(*given, strict=True)
        counting = {key: getattr(policies[0], key) for key in _COUNTING}
        controls = {WINDOW: Policy(mode="window", history_tokens=policies[0].history_tokens, **counting)}
        controls = {} if self.question or not self.controls else controls
        controls |= {FULL: Policy(mode="full", **counting)} if self.controls else {}
        return dict(zip(distinct([FULL, WINDOW, *names])[2:], policies, strict=True)) | controls

    @cached_property
    def named_models(self) -> list[Model]:
        models = list(dict.fromkeys(map(Model.of, self.models)))
        labels = distinct([model.label for model in models])
        return [Model(label, model.endpoint, model.prices) for label, model in zip(labels, models, strict=True)]

    @cached_property
    def endpoints(self) -> list[Endpoint]:
        """Every model that a run names."""
        writers = [endpoint for policy in self.named_policies.values() for endpoint in models_called(policy)]
        judges = [Model.of(self.judge)] if self.judge and self.models else []
        return [model.endpoint for model in self.named_models + judges] + writers

    @cached_property
    def probes(self) -> tuple[list[Question], list[tuple[Question, str]]]:
        """Those to ask, and those that were set aside, with the reason."""
        questions: list[Question] = []
        set_aside: list[tuple[Question, str]] = []
        most = self.most or (MOST_ASKED if self.models else MOST_FOUND)
        for number, conversation in enumerate(self.conversations):
            if self.question:
                questions.append(Question(number, asked(conversation, self.question)))
                continue
            found = collect(conversation, self.sources, most=most, open_answers=bool(self.models))
            questions += (Question(number, probe) for probe in found.usable)
            set_aside += ((Question(number, probe), why) for probe, why in found.set_aside)
        if not questions:
            raise InputError(NO_PROBES + (f" {len(set_aside):,} set aside: {set_aside[0][1]}" if set_aside else ""))
        return questions, set_aside
