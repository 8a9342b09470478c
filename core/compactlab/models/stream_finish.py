"""Why a stream ended, in the provider's own word, where litellm does not pass that word on."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

import httpx

# litellm reads these itself, and turns a finish that it does not know, errors included, into "stop". It reads the
# other providers of OpenAI's protocol through OpenAI's SDK, which keeps the word and takes no client of this kind.
_READ_BY_LITELLM = {
    "databricks",
    "deepseek",
    "fireworks_ai",
    "groq",
    "hosted_vllm",
    "huggingface",
    "minimax",
    "mistral",
    "openrouter",
    "together_ai",
    "xai",
}
# A reply's own text cannot match, since its quotation marks are escaped.
_FINISH = re.compile(rb'"finish_reason"\s*:\s*"([^"]+)"')


class OpenStream(NamedTuple):
    wrapper: Any
    """What litellm returned."""
    received: bytearray
    """The response so far, for the providers that need it."""

    @property
    def finish(self) -> str | None:
        """None if the provider gave no reason. litellm's chunks then end with a made-up "stop"."""
        words: list[bytes] = _FINISH.findall(self.received)
        kept: str | None = self.wrapper.received_finish_reason or self.wrapper.intermittent_finish_reason
        return words[-1].decode(errors="replace") if words else kept


@contextmanager
def open_stream(litellm: Any, **arguments: Any) -> Iterator[OpenStream]:
    """Sends a streamed `litellm.completion`, and closes its connection at the end."""
    received = bytearray()
    with _client(litellm, arguments, received) as client, closing(litellm.completion(**arguments, **client)) as wrapper:
        yield OpenStream(wrapper, received)


@contextmanager
def _client(litellm: Any, arguments: dict[str, Any], received: bytearray) -> Iterator[dict[str, Any]]:
    """litellm's `client` argument, if the provider needs one that copies the response to `received`."""

    def copy(response: httpx.Response) -> None:
        assert isinstance(response.stream, httpx.SyncByteStream)
        response.stream = _Copying(response.stream, received)

    route = {name: arguments.get(name) for name in ("model", "api_base", "api_key")}
    if litellm.get_llm_provider(**route)[1] not in _READ_BY_LITELLM:
        yield {}
        return
    with closing(litellm.HTTPHandler()) as handler:
        handler.client.headers["Accept-Encoding"] = "identity"  # The copy is made before anything is unpacked.
        handler.client.event_hooks["response"].append(copy)
        yield {"client": handler}


class _Copying(httpx.SyncByteStream):
    def __init__(self, stream: httpx.SyncByteStream, copy: bytearray) -> None:
        self._stream, self._copy = stream, copy

    def __iter__(self) -> Iterator[bytes]:
        for piece in self._stream:
            self._copy += piece
            yield piece

    def close(self) -> None:
        self._stream.close()
