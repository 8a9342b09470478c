"""The one client over litellm."""

import asyncio
import gc
import json
import os
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any

from compactlab.models.calls import Endpoint, Reply, Request
from compactlab.models.failures import wait_before_retry
from compactlab.models.replies import StreamReader, UnusableReplyError, read_reply
from compactlab.models.routing import route
from compactlab.text import without_surrogates

# DashScope takes ten texts to a call and Gemini a hundred.
_EMBEDDING_BATCH, _DASHSCOPE_BATCH = 96, 10

_importing = threading.Lock()


@cache
def load_litellm() -> Any:
    """litellm, imported at the first call. A process that imported it already keeps its own settings."""
    with _importing:
        ours = "litellm" not in sys.modules
        if ours:
            os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
            os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
        with _collecting_once() if ours else nullcontext():
            import litellm

        if ours:
            # Embedding calls read max_retries=0 as "use the default".
            vars(litellm).update(suppress_debug_info=True, DEFAULT_MAX_RETRIES=0)
        return litellm


@contextmanager
def _collecting_once() -> Iterator[None]:
    """The import would start six full collections, and leave another due to stall the first calls."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
            gc.collect()


class _Attempts:
    """The failures of one call. `wait` gives the pause before the next attempt, or raises ModelError."""

    def __init__(self, endpoint: Endpoint, allowed: int) -> None:
        self.endpoint, self.allowed = endpoint, allowed
        self._made = 0
        self._error: Exception | None = None

    @contextmanager
    def next(self) -> Iterator[Callable[[], float]]:
        """Gives the attempt's stopwatch."""
        self._made += 1
        started = time.perf_counter()
        try:
            yield lambda: time.perf_counter() - started
        except Exception as error:
            self._error = error

    def wait(self) -> float:
        # Raised outside the except block, a ModelError does not carry litellm's error, which may hold the key.
        assert self._error is not None
        return wait_before_retry(self._error, self.endpoint, self._made, self.allowed)


@dataclass(frozen=True)
class LiteLLMClient:
    """Safe to share between threads. `timeout` is the longest silence in one attempt, in seconds."""

    timeout: float = 120.0
    attempts: int = 3
    sleep: Callable[[float], object] = time.sleep
    async_sleep: Callable[[float], Awaitable[object]] = asyncio.sleep

    def complete(self, request: Request) -> Reply:
        arguments, litellm = self._chat_arguments(request), load_litellm()
        attempts = _Attempts(request.endpoint, self.attempts)
        while True:
            with attempts.next() as elapsed:
                return read_reply(litellm.completion(**arguments), elapsed())
            self.sleep(attempts.wait())

    async def acomplete(self, request: Request) -> Reply:
        arguments, litellm = self._chat_arguments(request), await asyncio.to_thread(load_litellm)
        attempts = _Attempts(request.endpoint, self.attempts)
        while True:
            with attempts.next() as elapsed:
                return read_reply(await litellm.acompletion(**arguments), elapsed())
            await self.async_sleep(attempts.wait())

    def stream(self, request: Request) -> Iterator[str | Reply]:
        arguments, litellm = self._chat_arguments(request), load_litellm()
        arguments |= {"stream": True, "stream_options": {"include_usage": True}}
        attempts = _Attempts(request.endpoint, self.attempts)
        while True:
            with attempts.next() as elapsed, closing(litellm.completion(**arguments)) as chunks:
                reader = StreamReader(chunks)
                for piece in reader:
                    # Another attempt would repeat what the caller has already shown.
                    attempts.allowed = 0
                    yield piece
                yield reader.reply(elapsed())
                return
            self.sleep(attempts.wait())

    def embed(self, endpoint: Endpoint, texts: Sequence[str]) -> list[list[float]]:
        size = _DASHSCOPE_BATCH if "dashscope" in f"{endpoint.model} {endpoint.api_base}" else _EMBEDDING_BATCH
        inputs = [without_surrogates(text) or " " for text in texts]
        batches = (inputs[start : start + size] for start in range(0, len(inputs), size))
        return [vector for batch in batches for vector in self._embed_batch(endpoint, batch)]

    def _embed_batch(self, endpoint: Endpoint, texts: list[str]) -> list[list[float]]:
        arguments, litellm = self._arguments(endpoint), load_litellm()
        attempts = _Attempts(endpoint, self.attempts)
        while True:
            with attempts.next():
                data = litellm.embedding(input=texts, **arguments).data
                if len(data) != len(texts):
                    raise UnusableReplyError(f"It held {len(data)} vectors for {len(texts)} texts.")
                return [item["embedding"] for item in sorted(data, key=lambda item: item["index"])]
            self.sleep(attempts.wait())

    def _arguments(self, endpoint: Endpoint) -> dict[str, Any]:
        # litellm's and the SDK's own retries multiply each other and ignore Retry-After.
        return {**route(endpoint), "timeout": self.timeout, "max_retries": 0, "num_retries": 0, "drop_params": True}

    def _chat_arguments(self, request: Request) -> dict[str, Any]:
        # The round trip is also a deep copy: litellm edits messages in place.
        messages = json.loads(without_surrogates(json.dumps(request.messages, ensure_ascii=False, default=str)))
        return {**self._arguments(request.endpoint), "messages": messages, "max_tokens": request.max_tokens}
