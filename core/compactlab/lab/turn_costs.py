"""What each request of a conversation costs under a policy, and what sending everything would."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile

from compactlab.engine.compactor import Compactor
from compactlab.engine.context import Context
from compactlab.engine.conversation import Conversation
from compactlab.engine.tokens import Meter
from compactlab.lab.paid.caller import Caller
from compactlab.lab.paid.estimate import Rehearsal
from compactlab.lab.paid.model import Model
from compactlab.lab.presence import text_of
from compactlab.lab.turn_by_turn import Walk, calls_a_model, request_points, variant, without_models
from compactlab.models.calls import ChatMessage


@dataclass(frozen=True, slots=True)
class Turn:
    """One request. Costs are in dollars, and None where a price is unknown."""

    message: int
    """How many messages came before it."""
    tokens: int
    reusable: int
    """The tokens at its start that the request before it also had."""
    full_tokens: int
    compacted: bool
    summary_cost: float | None
    cost: float | None
    """With the reply, the summary calls and the cache discount."""
    full_cost: float | None
    reply_tokens: int


def full_sizes(compactor: Compactor, conversation: Conversation, model: Model | None) -> Iterator[tuple[int, int]]:
    """Each request point with the tokens of the whole history there. Each round is counted once."""
    messages, endpoint = conversation.messages, model.endpoint if model else None
    start = settled = 0
    for point in request_points(conversation):
        before = messages[point - 2] if point >= 2 else {}
        answered = before.get("role") == "assistant" and not before.get("tool_calls") and text_of(before).strip()
        if answered and messages[point - 1]["role"] == "user" and start < point - 1:
            settled += compactor.full_tokens(messages[start : point - 1], model=endpoint).total
            start = point - 1
        yield (
            point,
            settled + compactor.full_tokens(messages[start:point], model=endpoint, tools=conversation.tools).total,
        )


class Ledger:
    """Plays a conversation under a compactor's policy, and prices each request with a cache that stays warm.

    If `caller` is a Rehearsal, the policy's own model calls are estimated. Their filler says nothing about what a
    summary keeps, so the contexts that `play` and `walk` give are then the built-in summarizer's.
    `full` is `full_sizes`, for a caller that has them already.
    """

    def __init__(
        self,
        compactor: Compactor,
        conversation: Conversation,
        model: Model | None,
        caller: Caller,
        full: Mapping[int, int] | None = None,
    ) -> None:
        policy, endpoint = compactor.policy, model.endpoint if model else None
        self.turns: list[Turn] = []
        self.client = caller.about(conversation)
        self._billed = Walk(variant(compactor, policy, self.client), conversation, "turns", endpoint, caller.stop)
        self.walk = self._billed
        if isinstance(caller, Rehearsal) and calls_a_model(policy):
            self.walk = Walk(variant(compactor, without_models(policy)), conversation, "turns", endpoint, caller.stop)
        self._messages, self._prices = conversation.messages, model.prices if model else None
        self._meter = Meter.for_models(policy, [endpoint.model] if endpoint else policy.target_models)
        self._full = full or dict(full_sizes(compactor, conversation, model))
        self._previous: Context | None = None

    def play(self, upto: int | None = None) -> Iterator[tuple[int, Context]]:
        """As `Walk.turns`, adding each request to `turns`."""
        for point, context in self._billed.turns(upto):
            self._add(point, context)
            yield (point, context) if self.walk is self._billed else next(self.walk.turns(point))

    def _add(self, point: int, context: Context) -> None:
        tokens, full = context.tokens.total, self._full[point]
        full_before = self.turns[-1].full_tokens if self.turns else 0
        still_whole = tokens == full and self.turns and self.turns[-1].tokens == full_before
        reusable = full_before if still_whole else self._reusable(context)
        output = sum(map(self._written, self._messages[point : point + 1]))
        summary_cost, cost, full_cost = self.client.take_cost(), None, None
        if prices := self._prices:
            full_cost = prices.cost(prices.with_warm_cache(full, full_before, output))
            if summary_cost is not None:
                cost = summary_cost + prices.cost(prices.with_warm_cache(tokens, reusable, output))
        compacted = context.outcome.status == "compacted" and (bool(context.summary) or self._was_cut(context))
        self.turns.append(Turn(point, tokens, reusable, full, compacted, summary_cost, cost, full_cost, output))
        self._previous = context

    def _written(self, reply: ChatMessage) -> int:
        """A logged reply's tokens, with its thinking if the log has it."""
        return self._meter.messages([reply]) - self._meter.messages([{"role": "assistant", "content": ""}])

    def _reusable(self, context: Context) -> int:
        if self._previous is None:
            return 0
        pairs = zip(self._previous.messages, context.messages, strict=False)
        same = [ours for _, ours in takewhile(lambda pair: pair[0] == pair[1], pairs)]
        return min(context.tokens.tools + self._meter.messages(same), context.tokens.total)

    def _was_cut(self, context: Context) -> bool:
        """Whether a mode without a summary has just let go of something."""
        earlier = self._previous.messages[:-1] if self._previous else []
        return context.messages[: len(earlier)] != earlier
