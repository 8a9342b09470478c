"""The clients that pages call models with, from a job."""

import asyncio
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from compactlab.engine.tokens import Meter
from compactlab.models import ollama
from compactlab.models.attempts import Attempt
from compactlab.models.calls import Client, Endpoint, Reply, Request
from compactlab.models.client import LiteLLMClient, load_litellm
from compactlab.store import StoreError, open_store
from compactlab.ui.shared.model_registry import model_at, record_usage

_SAFE_SHARE_OF_WINDOW = 0.75


@dataclass(frozen=True)
class CalibratingClient:
    """Corrects estimated token counts from the usage in each reply."""

    client: Client

    def complete(self, request: Request) -> Reply:
        return _learn(request, self.client.complete(request))

    async def acomplete(self, request: Request) -> Reply:
        return await asyncio.to_thread(_learn, request, await self.client.acomplete(request))

    def stream(self, request: Request) -> Iterator[str | Reply]:
        for piece in self.client.stream(request):
            yield _learn(request, piece) if isinstance(piece, Reply) else piece

    def embed(self, endpoint: Endpoint, texts: Sequence[str]) -> list[list[float]]:
        return self.client.embed(endpoint, texts)


def live_client(stop: threading.Event | None = None, on_attempt: Callable[[Attempt], object] | None = None) -> Client:
    """Every call reaches the model, as in a chat. `stop` and `on_attempt` are those of LiteLLMClient."""
    return CalibratingClient(LiteLLMClient(stop=stop, on_attempt=on_attempt))


def warm_up() -> None:
    """The last call of a page that may call a model. litellm takes seconds to import, which the user spends reading."""
    if open_store().models.all():
        _import_litellm_soon()


@cache
def _import_litellm_soon() -> None:
    # After a pause, so that the import does not hold up the page's own files.
    timer = threading.Timer(0.5, load_litellm)
    timer.daemon = True
    timer.start()


def _learn(request: Request, reply: Reply) -> Reply:
    # An image's count is a guess, and each provider writes tools out in its own way. Neither tells of the tokenizer.
    text_only = not request.tools and not any(isinstance(message.get("content"), list) for message in request.messages)
    # A reply that was paid for matters more than the correction.
    with suppress(StoreError):
        model = model_at(request.endpoint)
        if text_only and model.saved and not model.exact:
            counted = Meter({model.tokenizer: 1.0}).messages(request.messages)
            if not _looks_truncated(request.endpoint, counted, reply):
                record_usage(model.id, counted, reply.usage)
    return reply


def _looks_truncated(endpoint: Endpoint, counted: int, reply: Reply) -> bool:
    """Providers refuse a prompt that is too long, but a local server may shorten it and count what is left."""
    if reply.maybe_truncated or not (endpoint.api_base and reply.usage):
        return reply.maybe_truncated
    near_the_window = endpoint.context_window and counted > endpoint.context_window * _SAFE_SHARE_OF_WINDOW
    return bool(near_the_window) or reply.usage.input_tokens < counted * ollama.LEAST_SHARE
