"""What a grid is to run."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from compactlab.engine.conversation import Conversation, ProbeOrigin
from compactlab.engine.policy import Policy
from compactlab.errors import InputError
from compactlab.lab.arms import Arm, Arms, endpoints_of, named
from compactlab.lab.grid.result import FULL, WINDOW, Question
from compactlab.lab.naming import distinct
from compactlab.lab.paid.model import Model
from compactlab.lab.probes import MOST_FOUND, SOURCES, asked, collect
from compactlab.lab.turn_by_turn import Method, calls_a_model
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
    policies: Arms = (Policy(),)
    """A list, or a dict by name. Each is a Policy, a VendorCompaction, or a function from messages to messages."""
    models: Sequence[str | Endpoint | Model] = ()
    """With none, a probe passes if the context holds its value."""
    sources: Collection[ProbeOrigin] = tuple(SOURCES)
    most: int | None = None
    """Probes from each automatic source in one conversation. Unset, it is 50, or 10 where models are asked."""
    method: Method = "turns"
    judge: str | Endpoint | Model | None = None
    """It grades doubtful answers, and checks each sentence of a model's summaries."""
    reply_tokens: int = 1000
    controls: bool = True
    question: str = field(default="", kw_only=True)
    """One question in place of the probes. It is graded only if a stored probe asks the same."""

    @cached_property
    def arms(self) -> dict[str, Arm]:
        """The controls follow the policies. The window has the first policy's budget."""
        given = named(self.policies, taken=(FULL, WINDOW))
        first = next((arm for arm in given.values() if isinstance(arm, Policy)), Policy())
        counting = {key: getattr(first, key) for key in _COUNTING}
        controls = {WINDOW: Policy(mode="window", history_tokens=first.history_tokens, **counting)}
        controls = {} if self.question or not self.controls else controls
        return given | controls | ({FULL: Policy(mode="full", **counting)} if self.controls else {})

    @cached_property
    def named_policies(self) -> dict[str, Policy]:
        """What an outside arm gives is sent as it is, so its policy is to send everything."""
        whole = self.arms.get(FULL)
        whole = whole if isinstance(whole, Policy) else Policy(mode="full")
        return {name: arm if isinstance(arm, Policy) else whole for name, arm in self.arms.items()}

    @property
    def is_paid(self) -> bool:
        return bool(self.endpoints) or any(map(calls_a_model, self.named_policies.values()))

    @cached_property
    def named_models(self) -> list[Model]:
        models = list(dict.fromkeys(map(Model.of, self.models)))
        labels = distinct([model.label for model in models])
        return [Model(label, model.endpoint, model.prices) for label, model in zip(labels, models, strict=True)]

    @cached_property
    def endpoints(self) -> list[Endpoint]:
        """Every model that a run names."""
        writers = [endpoint for arm in self.arms.values() for endpoint in endpoints_of(arm)]
        judges = [Model.of(self.judge)] if self.judge else []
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
