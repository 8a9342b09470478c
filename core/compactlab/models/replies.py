"""From litellm's responses and stream chunks to a Reply."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from compactlab.models.calls import Finish, Reply, Usage
from compactlab.text import without_surrogates

_OPENING = re.compile(r"\s*<(think|thinking)>")
# Some chat templates open the block in the prompt, so that the reply only closes it.
_LONE_CLOSING = re.compile(r"^</think>$", re.MULTILINE)
_NORMAL_ENDS = {"stop", "end_turn", "stop_sequence", "complete", "eos", "eos_token"}
_FINISHES: dict[str, Finish] = {
    "length": "length",
    "content_filter": "refusal",
    "tool_calls": "tool_calls",
    "function_call": "tool_calls",
}


class UnusableReplyError(Exception):
    """The provider answered, but not with a whole reply."""


def read_reply(response: Any, seconds: float) -> Reply:
    if not response.choices:
        raise UnusableReplyError("It held no choices.")
    choice = response.choices[0]
    finish = _finish(choice, choice.message) or "stop"
    return _reply(choice.message.content or "", finish, _usage(response), seconds)


class StreamReader:
    """The visible pieces of a stream, with a leading block of reasoning held back."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self._native_finish: str | None = None
        self._raw = ""
        self._answering = False
        self._finish: Finish | None = None
        self._usage: Usage | None = None
        # For DeepSeek and its like, litellm's parser turns an error finish into "stop" and keeps no trace of it.
        if parse := getattr(stream.completion_stream, "chunk_parser", None):
            stream.completion_stream.chunk_parser = partial(self._note_finish, parse)

    def __iter__(self) -> Iterator[str]:
        return filter(None, map(self._read, self._stream))

    def _note_finish(self, parse: Callable[[Any], Any], chunk: Any) -> Any:
        for choice in chunk.get("choices") or []:
            self._native_finish = choice.get("finish_reason") or self._native_finish
        return parse(chunk)

    def _read(self, chunk: Any) -> str:
        """The visible text that this chunk adds."""
        self._usage = _usage(chunk) or self._usage
        if not chunk.choices:
            return ""
        choice = chunk.choices[0]
        if self._finish in (None, "stop"):
            self._finish = _finish(choice, choice.delta) or self._finish
        piece: str = choice.delta.content or ""
        self._raw += piece
        if not self._answering:
            start = self._raw.lstrip()
            if "<think>".startswith(start) or "<thinking>".startswith(start):
                return ""
            piece = (_after_reasoning(self._raw) or "").lstrip()
            self._answering = bool(piece)
        return without_surrogates(piece)

    def reply(self, seconds: float) -> Reply:
        stream = self._stream
        # litellm makes up a "stop" for a stream that just ends, and its own count for usage that never came.
        native = self._native_finish or stream.received_finish_reason or stream.intermittent_finish_reason
        if not native:
            raise UnusableReplyError("The stream ended before the reply did.")
        reported = any(map(_usage, stream.chunks))
        finish = _checked_stop(native) if self._finish in (None, "stop") else self._finish
        return _reply(self._raw, finish, self._usage if reported else None, seconds)


def _reply(raw: str, finish: Finish, usage: Usage | None, seconds: float) -> Reply:
    text = _after_reasoning(raw)
    if text is None and finish == "stop":
        finish = "length"
    return Reply(without_surrogates(text or "").strip(), finish, usage, seconds)


def _after_reasoning(raw: str) -> str | None:
    """None while a block of reasoning is still open. Tags further into an answer are part of the answer."""
    if opening := _OPENING.match(raw):
        _, closed, answer = raw.partition(f"</{opening[1]}>")
        return answer if closed else None
    closing = _LONE_CLOSING.search(raw)
    return raw[closing.end() :] if closing and "<think>" not in raw[: closing.start()] else raw


def _finish(choice: Any, message: Any) -> Finish | None:
    if _field(message, "refusal"):
        return "refusal"
    if getattr(message, "tool_calls", None):
        return "tool_calls"
    if choice.finish_reason != "stop":
        return _FINISHES.get(choice.finish_reason, "error") if choice.finish_reason else None
    return _checked_stop(_field(choice, "native_finish_reason") or "stop")


def _checked_stop(native: str) -> Finish:
    """litellm calls every finish that it does not know, errors included, a "stop"."""
    return "stop" if native.lower() in _NORMAL_ENDS else "error"


def _field(value: Any, name: str) -> Any:
    return getattr(value, name, None) or (getattr(value, "provider_specific_fields", None) or {}).get(name)


def _usage(response: Any) -> Usage | None:
    usage = getattr(response, "usage", None)
    if not getattr(usage, "prompt_tokens", None) or usage is None:
        return None
    read, written = usage.prompt_tokens_details, usage.completion_tokens_details
    return Usage(
        input_tokens=usage.prompt_tokens,
        output_tokens=usage.completion_tokens or 0,
        cached_tokens=_count(read, "cached_tokens"),
        cache_write_tokens=_count(read, "cache_write_tokens") or _count(read, "cache_creation_tokens"),
        thinking_tokens=_count(written, "reasoning_tokens"),
    )


def _count(details: Any, name: str) -> int:
    return getattr(details, name, None) or 0
