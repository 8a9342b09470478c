"""The one way that the lab calls models: through the cache, a limit for each provider, the cap and the cancel."""

import asyncio
import json
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from compactlab.engine.policy import Policy
from compactlab.engine.tokens import Meter
from compactlab.errors import InputError
from compactlab.lab.paid.cap import NotCalledError, Spending
from compactlab.models.calls import Client, Endpoint, ModelError, Reply, Request, Usage
from compactlab.models.catalog import Prices, model_info, price_table, prices_at
from compactlab.models.client import LiteLLMClient

CONCURRENCY = 8
# A provider's own count may exceed ours, by its tokenizer and its chat template, but not by this much.
_MISCOUNT, _TEMPLATE = 2, 50
_USUAL_MAX_OUTPUT = 4096
_FAILURES_IN_A_ROW = 5


@dataclass(frozen=True)
class Model:
    """A model under a label of its own, since two servers can go by one litellm name. No prices means unknown."""

    label: str
    endpoint: Endpoint
    prices: Prices | None = None

    @classmethod
    def of(cls, model: "str | Endpoint | Model") -> "Model":
        if isinstance(model, Model):
            return model
        endpoint = Endpoint(model=model) if isinstance(model, str) else model
        label = f"{endpoint.model}@{endpoint.api_base}" if endpoint.api_base else endpoint.model
        return cls(label, endpoint, prices_at(endpoint))


class ReplyCache(Protocol):
    def get(self, request: Request) -> Reply | None: ...

    def put(self, request: Request, reply: Reply) -> None: ...


def provider_of(endpoint: Endpoint) -> str:
    prefix, slash, _ = endpoint.model.partition("/")
    return endpoint.api_base or (prefix if slash else price_table().get(prefix, {}).get("litellm_provider", prefix))


def usage_of(request: Request, reply: Reply) -> Usage:
    """The provider's count, or else ours."""
    meter = Meter.for_models(Policy(), [request.endpoint.model])
    return reply.usage or Usage(meter.messages(request.messages), meter.text(reply.text))


def request_key(request: Request) -> int:
    return hash((request.endpoint, request.max_tokens, json.dumps(request.messages, sort_keys=True)))


class Caller:
    """A Client for one run. `cap` is in dollars and covers the calls that the cache cannot answer.

    `models` give prices beyond the catalog's. Under a cap, a model with no price is refused unless `allow_unpriced`.
    """

    def __init__(
        self,
        client: Client | None = None,
        cache: ReplyCache | None = None,
        *,
        models: Iterable[Model] = (),
        cap: float | None = None,
        allow_unpriced: bool = False,
        concurrency: int = CONCURRENCY,
        stop: threading.Event | None = None,
    ) -> None:
        self.client, self.cache = client or LiteLLMClient(), cache
        self.spending, self.allow_unpriced = Spending(cap), allow_unpriced
        self.concurrency, self.stop = concurrency, stop or threading.Event()
        self.calls = 0
        """How many were answered by a model, the cache aside."""
        self.unpriced: set[str] = set()
        self.assumed: set[str] = set()
        """The models whose calls were counted at the vendor's price, though they went to another URL."""
        self._prices: dict[tuple[str, str | None], Prices] = {}
        self.learn(models)
        self._lock = threading.Lock()
        self._slots: dict[str, threading.Semaphore] = defaultdict(lambda: threading.Semaphore(concurrency))
        self._asking: dict[int, threading.Lock] = defaultdict(threading.Lock)
        self._answered: dict[int, Reply] = {}
        self._failures: Counter[Endpoint] = Counter()
        self._given_up: dict[Endpoint, ModelError] = {}

    def learn(self, models: Iterable[Model]) -> None:
        self._prices |= {(m.endpoint.model, m.endpoint.api_base): m.prices for m in models if m.prices}

    def prices(self, endpoint: Endpoint) -> Prices | None:
        return prices_at(endpoint, self._prices.get((endpoint.model, endpoint.api_base)))

    def cost(self, request: Request, reply: Reply) -> float | None:
        prices = self._prices_used(request.endpoint)
        return prices.cost(usage_of(request, reply)) if prices else None

    def _prices_used(self, endpoint: Endpoint) -> Prices | None:
        if (prices := self.prices(endpoint)) and prices.assumed:
            self.assumed.add(endpoint.model)
        return prices

    def check_prices(self, endpoints: Iterable[Endpoint]) -> None:
        unknown = sorted({endpoint.model for endpoint in endpoints if not self.prices(endpoint)})
        if unknown and self.spending.cap is not None and not self.allow_unpriced:
            raise InputError(f"The cap cannot be kept: {', '.join(unknown)} has no known price. Give it one.")

    def complete(self, request: Request) -> Reply:
        key = request_key(request)
        with self._lock:
            asking = self._asking[key]
        # Two policies often give the same context, and the second waits for the first one's answer.
        with asking:
            reply = self._answered.get(key) or (self.cache and self.cache.get(request)) or self._call(request)
            self._answered[key] = reply
            return reply

    async def acomplete(self, request: Request) -> Reply:
        return await asyncio.to_thread(self.complete, request)

    def stream(self, request: Request) -> Iterator[str | Reply]:
        reply = self.complete(request)
        yield from (reply.text, reply)

    def embed(self, endpoint: Endpoint, texts: Sequence[str]) -> list[list[float]]:
        self._check_running(endpoint)
        cost = self._embedding_cost(endpoint, texts)
        with self.spending.reserve(cost * _MISCOUNT) as charge:
            vectors = self.client.embed(endpoint, texts)
            charge(cost)
        return vectors

    def _embedding_cost(self, endpoint: Endpoint, texts: Sequence[str]) -> float:
        if prices := self._prices_used(endpoint):
            return prices.cost(Usage(sum(map(Meter().text, texts)), 0))
        self.check_prices([endpoint])
        self.unpriced.add(endpoint.model)
        return 0.0

    def _call(self, request: Request) -> Reply:
        endpoint = request.endpoint
        self.check_prices([endpoint])
        most = self._most(request)
        with self._lock:
            slot = self._slots[provider_of(endpoint)]
        with slot, self.spending.reserve(most) as charge:
            self._check_running(endpoint)
            try:
                reply = self.client.complete(request)
            except ModelError as error:
                # The provider may have done the work and billed it.
                charge(most if error.kind in ("timeout", "bad_reply") else 0)
                self._note_failure(endpoint, error)
                raise
            charge((cost := self.cost(request, reply)) or 0)
            if self.cache:
                self.cache.put(request, reply)
        with self._lock:
            self.calls += 1
            self._failures[endpoint] = 0
            self.unpriced |= {endpoint.model} if cost is None else set()
        return reply

    def _most(self, request: Request) -> float:
        prices = self.prices(request.endpoint)
        if prices is None or self.spending.cap is None:
            return 0.0
        output = request.max_tokens or model_info(request.endpoint.model).max_output_tokens or _USUAL_MAX_OUTPUT
        return prices.cost(Usage(usage_of(request, Reply("")).input_tokens * _MISCOUNT + _TEMPLATE, output))

    def _check_running(self, endpoint: Endpoint) -> None:
        if self.stop.is_set():
            raise NotCalledError("Not asked: the run was cancelled.")
        if error := self._given_up.get(endpoint):
            raise ModelError(str(error), error.kind)

    def _note_failure(self, endpoint: Endpoint, error: ModelError) -> None:
        """A wrong key or a server that is down would fail every later call too, each after its retries."""
        with self._lock:
            self._failures[endpoint] += error.kind in ("connection", "timeout", "server")
            if error.kind == "auth" or self._failures[endpoint] >= _FAILURES_IN_A_ROW:
                self._given_up[endpoint] = error
