"""A run's calls about one conversation, as a Client that a Compactor can take."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from compactlab.engine.policy import Policy
from compactlab.engine.tokens import Meter
from compactlab.lab.paid.vendor_calls import vendors_items
from compactlab.models.calls import Endpoint, ModelError, Reply, Request, Usage
from compactlab.models.catalog import Prices


def usage_of(request: Request, reply: Reply) -> Usage:
    """The provider's count, or else ours."""
    if reply.usage:
        return reply.usage
    meter = Meter.for_models(Policy(), [request.endpoint.model])
    return Usage(meter.messages(request.messages) + meter.text(vendors_items(request)), meter.text(reply.text))


def embedding_usage(texts: Sequence[str]) -> Usage:
    return Usage(sum(map(Meter().text, texts)), 0)


class _Caller(Protocol):
    def complete(self, request: Request, about: "ConversationClient") -> Reply: ...

    def forget(self, request: Request) -> None: ...

    def embed(self, endpoint: Endpoint, texts: Sequence[str]) -> list[list[float]]: ...

    def prices(self, endpoint: Endpoint) -> Prices | None: ...


@dataclass
class ConversationClient:
    """`Caller.about` makes one, and explains its settings."""

    caller: _Caller
    digest: str = ""
    purpose: str = "answers"
    expected: int | None = None
    cost: float | None = 0.0
    """What its calls cost in production, stored replies included. None if a price is unknown."""
    price_assumed: bool = False
    seconds: float = 0.0
    """How long its replies took when they were first asked for."""
    failure: ModelError | None = None
    """Why its latest call got no reply. The engine reports this and a useless reply alike."""
    _embedded: set[str] = field(default_factory=set, repr=False)

    def take_cost(self) -> float | None:
        """The cost since it was last taken."""
        cost, self.cost = self.cost, 0.0
        return cost

    def complete(self, request: Request) -> Reply:
        try:
            reply, self.failure = self.caller.complete(request, self), None
        except ModelError as error:
            self.failure = error
            raise
        self.seconds += reply.seconds
        self._add(request.endpoint, usage_of(request, reply))
        return reply

    async def acomplete(self, request: Request) -> Reply:
        return await asyncio.to_thread(self.complete, request)

    def stream(self, request: Request) -> Iterator[str | Reply]:
        reply = self.complete(request)
        yield from (reply.text, reply)

    def embed(self, endpoint: Endpoint, texts: Sequence[str]) -> list[list[float]]:
        self._add(endpoint, embedding_usage([text for text in texts if text not in self._embedded]))
        self._embedded.update(texts)
        return self.caller.embed(endpoint, texts)

    def _add(self, endpoint: Endpoint, usage: Usage) -> None:
        prices = self.caller.prices(endpoint)
        self.cost = None if prices is None or self.cost is None else self.cost + prices.cost(usage)
        self.price_assumed |= bool(prices and prices.assumed)
