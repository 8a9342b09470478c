"""What each request of a conversation costs under a policy, and what sending everything would."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import takewhile

from compactlab.engine.compactor import Compactor
from compactlab.engine.context import Context
from compactlab.engine.conversation import Conversation
from compactlab.engine.policy import Policy
from compactlab.engine.tokens import Meter
from compactlab.lab.paid.caller import Model
from compactlab.lab.presence import text_of
from compactlab.lab.walking import request_points
from compactlab.models.calls import Reply, Request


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


def request_cost(model: Model, tokens: int, reusable: int, output: int) -> float | None:
    return model.prices and model.prices.cost(model.prices.with_warm_cache(tokens, reusable, output))


def full_sizes(policy: Policy, conversation: Conversation, model: Model | None) -> Iterator[tuple[int, int]]:
    """Each request point with the tokens of the whole history there. Each round is counted once."""
    compactor, messages, endpoint = Compactor(policy), conversation.messages, model.endpoint if model else None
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
    """Takes each request's context in order. The cache is taken to be warm from one request to the next."""

    def __init__(
        self,
        policy: Policy,
        conversation: Conversation,
        model: Model | None,
        call_cost: Callable[[Request, Reply], float | None] = lambda request, reply: None,
    ) -> None:
        self.turns: list[Turn] = []
        self._conversation, self._model, self._call_cost = conversation, model, call_cost
        self._meter = Meter.for_models(policy, [model.endpoint.model] if model else policy.target_models)
        self._full = dict(full_sizes(policy, conversation, model))
        self._previous: Context | None = None

    def add(self, point: int, context: Context) -> None:
        tokens, full, reusable = context.tokens.total, self._full[point], self._reusable(context)
        full_before = self.turns[-1].full_tokens if self.turns else 0
        if tokens == full and self.turns and self.turns[-1].tokens == full_before:
            reusable = full_before
        call_costs = [self._call_cost(call.request, call.reply) for call in context.outcome.calls]
        summary_cost = None if None in call_costs else sum(cost or 0.0 for cost in call_costs)
        cost = full_cost = None
        output = sum(self._meter.text(text_of(reply)) for reply in self._conversation.messages[point : point + 1])
        if self._model:
            cost = request_cost(self._model, tokens, reusable, output)
            cost = None if cost is None or summary_cost is None else cost + summary_cost
            full_cost = request_cost(self._model, full, full_before, output)
        compacted = context.outcome.status == "compacted" and (bool(context.summary) or self._was_cut(context))
        self.turns.append(Turn(point, tokens, reusable, full, compacted, summary_cost, cost, full_cost, output))
        self._previous = context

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
