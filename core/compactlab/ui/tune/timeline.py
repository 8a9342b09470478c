"""A conversation's requests under one policy, each built with the state of the one before, as in production."""

import threading
from collections.abc import Iterator
from typing import NamedTuple

from compactlab.engine.compactor import Compactor
from compactlab.engine.context import Outcome
from compactlab.engine.policy import Policy
from compactlab.engine.state import State
from compactlab.errors import CompactlabError
from compactlab.lab.paid.estimate import Rehearsal
from compactlab.models.calls import Endpoint
from compactlab.ui.shared.evidence.pickers import lab_models
from compactlab.ui.tune.clients import TuneClient
from compactlab.ui.tune.subject import Subject

# Up to these sizes the page waits for a replay. A longer one runs in the background.
_SHORT_MESSAGES, _SHORT_CHARACTERS = 250, 150_000


class Step(NamedTuple):
    outcome: Outcome
    state: State | None
    tokens: int | None
    """None where the request could not be built."""
    compacted: bool


class Timeline:
    """It is played a step at a time, so it can be left and taken up again."""

    def __init__(self, subject: Subject, policy: Policy, client: TuneClient, rehearsal: Rehearsal | None = None):
        """`rehearsal` is what answers the client, if it makes up the summaries that are not stored."""
        self.steps: list[Step] = []
        self.real = 0
        """How many steps at the start rest on no made-up or failed summary."""
        self.rehearsal, self.policy, self._subject = rehearsal, policy, subject
        # Recall leaves no trace in the state, so earlier requests need no vectors.
        self._compactor = _replayer(subject).variant(policy.replace(embedding=None), client)
        self._lock = threading.Lock()

    @property
    def done(self) -> bool:
        return len(self.steps) == len(self._subject.points)

    @property
    def all_real(self) -> bool:
        return self.real == len(self._subject.points)

    def state_before(self, request: int) -> State | None:
        return self.steps[request - 1].state if request else None

    def play(self) -> Iterator[Step]:
        """The steps that have not been played yet."""
        while True:
            with self._lock:
                if self.done:
                    return
                step = self._next_step()
                made_up = self.rehearsal and self.rehearsal.bill.calls
                failed = step.outcome.status == "failed" and step.tokens is not None
                self.real += self.real == len(self.steps) and not (made_up or failed)
                self.steps.append(step)
            yield step

    def _next_step(self) -> Step:
        conversation, at = self._subject.conversation, len(self.steps)
        messages, state = conversation.messages[: self._subject.points[at]], self.state_before(at)
        try:
            context = self._compactor.build(messages, state, tools=conversation.tools)
        except CompactlabError as error:
            return Step(Outcome("failed", str(error)), state, None, False)
        outcome = context.outcome
        # A mode without a summary says "compacted" whenever anything is left out, even if nothing more has gone.
        anew = self.policy.summarizes or not at or outcome.left_out != self.steps[-1].outcome.left_out
        return Step(outcome, context.state, context.tokens.total, outcome.status == "compacted" and anew)


def timeline_of(subject: Subject, policy: Policy, summarizer: Endpoint | None = None) -> Timeline:
    """With a `summarizer`, its stored replies are used and the others are made up. No model is called."""

    def begin() -> Timeline:
        client, rehearsal = rehearsing(subject, summarizer) if summarizer else (TuneClient(subject), None)
        return Timeline(subject, policy, client, rehearsal)

    # A new reply or price may change a rehearsal.
    stored = summarizer and (summarizer, subject.store.replies.count(), repr(lab_models()))
    timeline = subject.remembered(("timeline", policy.model_dump_json(), stored), begin)
    if not timeline.done and is_short(subject):
        for _ in timeline.play():
            pass
    return timeline


def rehearsing(subject: Subject, summarizer: Endpoint) -> tuple[TuneClient, Rehearsal]:
    rehearsal = Rehearsal(subject.store.replies, lab_models())
    return TuneClient(subject, summarizer, rehearsal.about(subject.conversation).complete), rehearsal


def _replayer(subject: Subject) -> Compactor:
    """A long replay has caches of its own. Its many compactions would push out what the sliders need."""
    return subject.source.compactor if is_short(subject) else subject.remembered("replayer", Compactor)


def is_short(subject: Subject) -> bool:
    messages = subject.conversation.messages
    return subject.remembered(
        "short", lambda: len(messages) <= _SHORT_MESSAGES and len(str(messages)) <= _SHORT_CHARACTERS
    )
