"""The one client over litellm."""

import asyncio
import os
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cache
from typing import Any

from compactlab.models import ollama
from compactlab.models.arguments import ChatArguments
from compactlab.models.attempts import Abandoned, Attempt, Attempts, Stopwatch
from compactlab.models.calls import CallCancelledError, Endpoint, Reply, Request
from compactlab.models.replies import StreamReader, UnusableReplyError, read_reply
from compactlab.models.routing import route
from compactlab.models.stopping import unless_stopped, until_stopped
from compactlab.models.stream_finish import open_stream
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
            os.environ.setdefault("DEFAULT_MAX_RETRIES", "0")  # Embedding calls read max_retries=0 as "the default".
        import litellm

        # OpenAI's SDK would load this during the first call, where it would pass for the model's latency.
        import openai.resources  # noqa: F401

        if ours:
            litellm.suppress_debug_info = True
        return litellm


@dataclass(frozen=True)
class LiteLLMClient:
    """Calls any model. It is safe to share between threads.

    `timeout` is the longest silence in one attempt, in seconds, and `attempts` is the most that one call makes.
    `sleep` and `async_sleep` wait between attempts. Once `stop` is set, every call raises CallCancelledError at once
    and sends nothing more. `on_attempt` is told of each attempt and each wait, possibly from another thread.
    """

    timeout: float = 120.0
    attempts: int = 3
    sleep: Callable[[float], object] = time.sleep
    async_sleep: Callable[[float], Awaitable[object]] = asyncio.sleep
    _: KW_ONLY
    stop: threading.Event | None = None
    on_attempt: Callable[[Attempt], object] | None = None

    def complete(self, request: Request) -> Reply:
        [reply] = until_stopped(lambda: [self._complete(request)], self.stop)
        return reply

    async def acomplete(self, request: Request) -> Reply:
        return await unless_stopped(self._acomplete(request), self.stop)

    def stream(self, request: Request) -> Iterator[str | Reply]:
        return until_stopped(lambda: self._stream(request), self.stop)

    def embed(self, endpoint: Endpoint, texts: Sequence[str]) -> list[list[float]]:
        size = _DASHSCOPE_BATCH if "dashscope" in f"{endpoint.model} {endpoint.api_base}" else _EMBEDDING_BATCH
        inputs = [without_surrogates(text) or " " for text in texts]
        batches = (inputs[start : start + size] for start in range(0, len(inputs), size))
        answers = until_stopped(lambda: (self._embed_batch(endpoint, batch) for batch in batches), self.stop)
        return [vector for vectors in answers for vector in vectors]

    def _complete(self, request: Request) -> Reply:
        arguments, litellm = ChatArguments(request), load_litellm()

        def attempt() -> Reply:
            watch = Stopwatch(self.stop)
            response = litellm.completion(**arguments.values, **self._settings(watch))
            return _checked(request, read_reply(response, watch.seconds), response)

        return self._attempts(request.endpoint, arguments).retrying(self.sleep)(attempt)

    async def _acomplete(self, request: Request) -> Reply:
        arguments, litellm = await asyncio.to_thread(lambda: (ChatArguments(request), load_litellm()))

        async def attempt() -> Reply:
            watch = Stopwatch(self.stop)
            try:
                response = await litellm.acompletion(**arguments.values, **self._settings(watch))
            except Abandoned:
                raise CallCancelledError from None
            return _checked(request, read_reply(response, watch.seconds), response)

        reply: Reply = await self._attempts(request.endpoint, arguments).async_retrying(self.async_sleep)(attempt)
        return reply

    def _stream(self, request: Request) -> Iterator[str | Reply]:
        arguments, litellm = ChatArguments(request), load_litellm()
        arguments.values |= {"stream": True, "stream_options": {"include_usage": True}}

        def pieces() -> Iterator[str | Reply]:
            watch = Stopwatch(self.stop)
            with open_stream(litellm, **arguments.values, **self._settings(watch)) as stream:
                reader = StreamReader(stream, litellm.stream_chunk_builder)
                for piece in reader:
                    # Closing the stream is what stops a model that is still thinking, and its bill.
                    if self.stop and self.stop.is_set():
                        raise CallCancelledError
                    if piece:
                        yield piece
                yield _checked(request, reader.reply(watch.seconds), *reader.chunks)

        def begin() -> tuple[str | Reply, Iterator[str | Reply]]:
            rest = pieces()
            return next(rest), rest

        # Only the start is tried again. A later attempt would repeat what the caller has already shown.
        attempts = self._attempts(request.endpoint, arguments)
        first, rest = attempts.retrying(self.sleep)(begin)
        yield first
        try:
            yield from rest
            return
        except Exception as cause:
            error = attempts.error(cause)
        raise error

    def _embed_batch(self, endpoint: Endpoint, texts: list[str]) -> list[list[float]]:
        arguments, litellm = route(endpoint, chat=False), load_litellm()

        def attempt() -> list[list[float]]:
            data = litellm.embedding(input=texts, **arguments, **self._settings(Stopwatch(self.stop))).data
            if len(data) != len(texts):
                raise UnusableReplyError(f"It held {len(data)} vectors for {len(texts)} texts.")
            return [item["embedding"] for item in sorted(data, key=lambda item: item["index"])]

        return self._attempts(endpoint).retrying(self.sleep)(attempt)

    def _attempts(self, endpoint: Endpoint, arguments: ChatArguments | None = None) -> Attempts:
        return Attempts(endpoint, self.attempts, self.stop, self.on_attempt, arguments.amend if arguments else None)

    def _settings(self, watch: Stopwatch) -> dict[str, Any]:
        # litellm's and the SDK's own retries multiply each other and ignore Retry-After.
        no_retries = {"max_retries": 0, "num_retries": 0}
        return {"timeout": self.timeout, "drop_params": True, "logger_fn": watch.note, **no_retries}


def _checked(request: Request, reply: Reply, *responses: Any) -> Reply:
    """Ollama signs what it answers in OpenAI's protocol, which has no way to forbid shortening a prompt."""
    unguarded = any(response.system_fingerprint == "fp_ollama" for response in responses)
    return ollama.checked(request, reply) if unguarded else reply
