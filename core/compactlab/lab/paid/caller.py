"""The one way to call models for a run: through the stored replies, each provider's limit, the cap and the cancel."""

import json
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol, TypeVar

from compactlab.engine.conversation import Conversation
from compactlab.errors import InputError
from compactlab.lab.paid.bill import Bill
from compactlab.lab.paid.call_limits import Call, CallLimits
from compactlab.lab.paid.cancelling import check_running
from compactlab.lab.paid.cap import Spending
from compactlab.lab.paid.conversation_client import ConversationClient, embedding_usage, usage_of
from compactlab.lab.paid.model import Model
from compactlab.lab.paid.vendor_calls import VendorClient, VendorRequest
from compactlab.models.attempts import Attempt
from compactlab.models.calls import Client, Endpoint, ModelError, Reply, Request, Usage
from compactlab.models.catalog import Prices, model_info, prices_at
from compactlab.models.client import LiteLLMClient
from compactlab.models.stopping import until_stopped
from compactlab.models.thinking import output_limit

T = TypeVar("T")

CONCURRENCY = 8
# A provider's own count may exceed ours, by its tokenizer and its chat template, but not by this much.
_MISCOUNT, _TEMPLATE = 2, 50
_USUAL_MAX_OUTPUT = 4096


class ReplyCache(Protocol):
    def get(self, request: Request) -> Reply | None: ...

    def put(self, request: Request, reply: Reply, digest: str = "") -> None:
        """`digest` is that of the conversation that the request was about."""

    def forget(self, request: Request) -> None: ...


class Caller:
    """Makes the calls of one run, and keeps its `bill`.

    Args:
        client: Sends the requests. Without one, `connect(stop=, on_attempt=)` makes one for each call.
        cache: Answers the requests that were answered before, and is given each new reply.
        models: Prices beyond the catalog's.
        cap: The most dollars to spend. Under a cap, a model with no price is refused unless `allow_unpriced`.
        concurrency: How many calls each provider gets at once.
        stop: Set it to cancel. Every wait then ends, and nothing more is sent.
        on_bill: Is given each addition to the bill as it happens.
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
        connect: Callable[..., Client] = LiteLLMClient,
        on_bill: Callable[[Bill], None] | None = None,
    ) -> None:
        self.stop, self.concurrency, self.cache = stop or threading.Event(), concurrency, cache
        if isinstance(client, LiteLLMClient) and not (client.stop or client.on_attempt):
            connect, client = partial(replace, client), None
        self._client, self._connect = client, connect
        self.spending, self.allow_unpriced = Spending(cap), allow_unpriced
        self.bill, self.limits = Bill(), CallLimits(concurrency)
        self._on_bill = on_bill
        self._prices: dict[tuple[str, str | None], Prices] = {}
        self.learn(models)
        self._lock = threading.Lock()
        self._asking: dict[int, threading.Lock] = defaultdict(threading.Lock)
        self._answered: dict[int, Reply] = {}

    def about(
        self, conversation: Conversation, purpose: str = "summaries", expected: int | None = None
    ) -> ConversationClient:
        """A Client for one conversation's calls.

        The bill lists their cost under `purpose`. An estimate takes each reply to be `expected` tokens long, or else
        as long as a summary.
        """
        return ConversationClient(self, conversation.digest, purpose, expected)

    def learn(self, models: Iterable[Model]) -> None:
        self._prices |= {(m.endpoint.model, m.endpoint.api_base): m.prices for m in models if m.prices}

    def expect(self, endpoints: Sequence[Endpoint]) -> None:
        """Call it with all of a run's models before the run. It refuses a cap that it could not keep."""
        unknown = sorted({endpoint.model for endpoint in endpoints if not self.prices(endpoint)})
        if unknown and self.spending.cap is not None and not self.allow_unpriced:
            raise InputError(
                f"The cap cannot be kept: {', '.join(unknown)} has no known price. "
                "Give it one on the Models page, or with --price on the command line."
            )
        self.limits.expect(endpoints)

    def prices(self, endpoint: Endpoint) -> Prices | None:
        return prices_at(endpoint, self._prices.get((endpoint.model, endpoint.api_base)))

    def complete(self, request: Request, about: ConversationClient | None = None) -> Reply:
        key = hash(json.dumps(vars(request), sort_keys=True, default=repr))
        with self._lock:
            asking = self._asking[key]
        # Two policies often give the same context, and the second waits for the first one's answer.
        with asking:
            if key not in self._answered:
                if stored := self.cache.get(request) if self.cache else None:
                    self._record(Bill(reused=1))
                self._answered[key] = stored or self._ask(request, about or ConversationClient(self))
            return self._answered[key]

    def forget(self, request: Request) -> None:
        """For a reply that proved useless, so that a later run asks again."""
        if self.cache:
            self.cache.forget(request)

    async def acomplete(self, request: Request) -> Reply:
        return await ConversationClient(self).acomplete(request)

    def stream(self, request: Request) -> Iterator[str | Reply]:
        return ConversationClient(self).stream(request)

    def embed(self, endpoint: Endpoint, texts: Sequence[str]) -> list[list[float]]:
        usage = embedding_usage(texts)
        most = replace(usage, input_tokens=usage.input_tokens * _MISCOUNT)
        return self._send(endpoint, "embeddings", most, lambda client: (client.embed(endpoint, texts), usage))

    def _ask(self, request: Request, about: ConversationClient) -> Reply:
        def ask(client: Client) -> tuple[Reply, Usage]:
            reply = client.complete(request)
            if self.cache:
                self.cache.put(request, reply, about.digest)
            return reply, usage_of(request, reply)

        most = Usage(0, 0)
        if self.spending.cap is not None:
            output = output_limit(request) or model_info(request.endpoint.model).max_output_tokens or _USUAL_MAX_OUTPUT
            most = Usage(usage_of(request, Reply("")).input_tokens * _MISCOUNT + _TEMPLATE, output)
        connect = VendorClient if isinstance(request, VendorRequest) else None
        return self._send(request.endpoint, about.purpose, most, ask, connect)

    def _send(
        self,
        endpoint: Endpoint,
        purpose: str,
        most: Usage,
        send: Callable[[Client], tuple[T, Usage]],
        connect: Callable[..., Client] | None = None,
    ) -> T:
        self.expect([endpoint])
        prices = self.prices(endpoint)
        held = prices.most(most.input_tokens, most.output_tokens) if prices else 0.0
        with (
            self.limits.call(endpoint) as call,
            self.spending.reserve(held, self.stop, endpoint, self.limits.models) as charge,
        ):
            check_running(self.stop)

            # Another client cannot be stopped. Its reply is still stored and billed if it comes after a cancel.
            def send_and_bill() -> list[T]:
                on_attempt = partial(self._note_attempt, call)
                if self._client:
                    on_attempt(Attempt(endpoint, 1, 1))
                try:
                    value, usage = send(
                        self._client or (connect or self._connect)(stop=self.stop, on_attempt=on_attempt)
                    )
                except ModelError as error:
                    # The provider may have done the work and billed it.
                    charge(held if error.kind in ("timeout", "bad_reply") else 0)
                    raise
                charge(self._bill_call(endpoint, purpose, usage, unanswered=-bool(call.attempt)))
                return [value]

            [value] = until_stopped(send_and_bill, self.stop)
            return value

    def _note_attempt(self, call: Call, attempt: Attempt) -> None:
        call.attempt = attempt
        if attempt.pause is None:
            self._record(Bill(unanswered=1))

    def _bill_call(self, endpoint: Endpoint, purpose: str, usage: Usage, unanswered: int = 0) -> float:
        prices = self.prices(endpoint)
        cost = prices.cost(usage) if prices else 0.0
        self._record(
            Bill(
                calls=1,
                unanswered=unanswered,
                input_tokens=usage.input_tokens,
                output_tokens=usage.output_tokens,
                spent=cost,
                spent_on={purpose: cost},
                unpriced=[] if prices else [endpoint.model],
                assumed=[endpoint.model] if prices and prices.assumed else [],
            )
        )
        return cost

    def _record(self, addition: Bill) -> None:
        with self._lock:
            self.bill.add_bill(addition)
        if self._on_bill:
            self._on_bill(addition)
