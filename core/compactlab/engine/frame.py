"""Everything that a mode needs to know about one call."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from compactlab.engine.budget import plan_budget
from compactlab.engine.condense import condense_result, fit_pending, split_pending
from compactlab.engine.context import Outcome
from compactlab.engine.facts.sheet import Sheet, sheet_of
from compactlab.engine.history import History
from compactlab.engine.instructions import without_instructions
from compactlab.engine.messages import Message
from compactlab.engine.policy import Policy
from compactlab.engine.state import Memory, State
from compactlab.engine.tokens import Meter
from compactlab.engine.wire import Dialect, to_wire, with_cache_mark
from compactlab.engine.wording import wording_for
from compactlab.models.calls import ChatMessage, Endpoint
from compactlab.models.catalog import model_info
from compactlab.text import without_surrogates

# Once the history no longer fits, a finished turn's tool result may take this share of the budget.
_RESULT_SHARE = 0.2
# The share of the budget up to which the pending turn's earlier tool results come before the history.
_PENDING_SHARE = 0.3
_LANGUAGE_SAMPLE = 12


class Turn(NamedTuple):
    """A finished turn, ready to send."""

    start: int
    stop: int
    wire: list[ChatMessage]
    tokens: int
    condensed: tuple[int, ...] = ()


@dataclass
class Layout:
    """A mode's choice of what to send before the pending turn."""

    outcome: Outcome
    turns: list[Turn] = field(default_factory=list)
    summary: str = ""
    covered: int = 0
    state: State | None = None
    quotes: str = ""
    recalled: Sequence[int] = ()
    says_left_out: bool = False
    bounded: bool = True
    """False where the history budget does not apply: the control, and a failure."""


class Frame:
    def __init__(
        self,
        policy: Policy,
        messages: Sequence[ChatMessage],
        state: State | None,
        targets: Sequence[Endpoint],
        tools: Sequence[dict[str, Any]] | None,
        knowledge: Sequence[str],
        manual: bool,
        focus: str,
    ) -> None:
        self.policy, self.state, self.targets, self.manual, self.focus = policy, state, targets, manual, focus
        self.history = history = History(messages, without_instructions if policy.filter_instructions else None)
        self.meter = meter = Meter.for_models(policy, [target.model for target in targets])
        # The opening sets the language, so that the fixed words stay the same from turn to turn.
        opening = history.between(0, _LANGUAGE_SAMPLE)
        self.wording = wording_for(message.text for message in opening if message.role != "tool")
        families = {model_info(target.model).family for target in targets}
        family = families.pop() if len(families) == 1 else "other"
        self.dialect = Dialect(family, self.wording, family == "deepseek" and bool(tools or history.has_tool_results))
        self.system = self._system()
        self.tool_tokens = meter.tools(tools)
        self.pending = history.between(history.pending, len(history))
        self.question_tokens = meter.messages(to_wire(split_pending(self.pending)[0], self.dialect))
        self.budget, self.knowledge = plan_budget(
            policy,
            targets,
            meter,
            fixed=meter.messages(self.system) + self.tool_tokens,
            question=self.question_tokens,
            knowledge=[without_surrogates(passage) for passage in knowledge if passage.strip()],
        )
        self._turns: dict[bool, dict[int, Turn]] = {False: {}, True: {}}

    @cached_property
    def memory(self) -> Memory | None:
        return Memory.from_state(self.state, self.history)

    @property
    def covered(self) -> int:
        """How many messages the stored summary stands for."""
        return self.memory.covered if self.memory else 0

    def sheet(self, stop: int) -> Sheet:
        return sheet_of(self.history, stop, self.policy.required_fields)

    def turns_back(self, start: int = 0, whole: bool = False) -> Iterator[Turn]:
        """The finished turns from `start` on, newest first. `whole` leaves oversized tool results as they are."""
        condensing = not whole and self.history.has_tool_results and not self.fits_whole
        stop, known = self.history.pending, self._turns[condensing]
        while stop > start:
            turn = known.get(stop)
            if turn is None:
                turn = known[stop] = self._turn(stop, condensing)
            yield turn
            stop = turn.start

    def turns_within(self, tokens: float, start: int = 0, whole: bool = False) -> list[Turn]:
        """The newest turns that fit, oldest first."""
        turns = []
        for turn in self.turns_back(start, whole):
            tokens -= turn.tokens
            if tokens < 0:
                break
            turns.append(turn)
        return turns[::-1]

    def first_kept(self, turns: Sequence[Turn]) -> int:
        return turns[0].start if turns else self.history.pending

    @cached_property
    def fits_whole(self) -> bool:
        room = self.budget.history - self.pending_whole - self.opening_tokens
        return room >= 0 and self.first_kept(self.turns_within(room, whole=True)) == 0

    @cached_property
    def opening_tokens(self) -> int:
        """A history that does not start with the user's words gets a fixed user turn first."""
        first = self.history[0] if len(self.history) else None
        opens = first is None or (first.role == "user" and (first.text.strip() or first.attachments))
        return 0 if opens else self.meter.message({"role": "user", "content": self.wording.opening})

    @cached_property
    def pending_whole(self) -> int:
        return self.meter.messages(to_wire(self.pending, self.dialect, pending=True))

    @cached_property
    def pending_tokens(self) -> int:
        """What the pending turn takes before any history: the question, the last results, and a share for the rest."""
        budget = self.budget.history
        if len(self.pending) <= 1 or self.fits_whole:
            return self.pending_whole
        question, _, last = split_pending(self.pending)
        least = self.meter.messages(to_wire(question + last, self.dialect, pending=True))
        share = int(budget * _PENDING_SHARE)
        wanted = least + min(share, (budget - least) // 3) if least <= budget else self.question_tokens + 2 * share
        return min(self.pending_whole, max(min(wanted, budget), self.question_tokens))

    def pending_wire(self, tokens: int) -> list[ChatMessage]:
        return fit_pending(self.pending, tokens, self.meter, self.dialect)

    def summary_wire(self, summary: str) -> list[ChatMessage]:
        pair = [Message("user", self.wording.summary_request), Message("assistant", summary)]
        return to_wire(pair, self.dialect) if summary else []

    def _turn(self, stop: int, condensing: bool) -> Turn:
        if not self.dialect.uses_tools and (wire := self.history.plain_round(stop)):
            return Turn(stop - 2, stop, wire, self.meter.messages(wire))
        start = self.history.turn_before(stop)
        messages = self.history.between(start, stop)
        condensed: tuple[int, ...] = ()
        if condensing:
            cap = max(int(self.budget.history * _RESULT_SHARE), 40)
            whole, messages = messages, [condense_result(m, cap, self.meter, self.wording) for m in messages]
            condensed = tuple(at for at, (a, b) in enumerate(zip(whole, messages, strict=True), start) if a is not b)
        wire = to_wire(messages, self.dialect)
        return Turn(start, stop, wire, self.meter.messages(wire), condensed)

    def _system(self) -> list[ChatMessage]:
        texts = [message.text for message in self.history.system_messages]
        if self.policy.system_precedence:
            texts.append(self.wording.precedence)
        system = {"role": "system", "content": "\n\n".join(texts)}
        return [with_cache_mark(system, self.history.system_messages, self.dialect)] if texts else []
