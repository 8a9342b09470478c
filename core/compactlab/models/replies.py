"""From litellm's responses and stream chunks to a Reply."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from compactlab.models.calls import ChatMessage, Finish, Reply, Usage
from compactlab.models.stream_finish import OpenStream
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
# What each provider needs back with a tool call. Gemini's signature is on the call itself.
_REASONING_FIELDS = ("thinking_blocks", "reasoning_content", "reasoning_items", "reasoning_details")


class UnusableReplyError(Exception):
    """The provider answered, but not with a whole reply."""


def read_reply(response: Any, seconds: float) -> Reply:
    if not response.choices:
        raise UnusableReplyError("It held no choices.")
    choice = response.choices[0]
    finish = _finish(choice, choice.message) or "stop"
    reply = _reply(choice.message.content or "", finish, _usage(response), seconds)
    return _with_tool_step(reply, choice.message) if finish == "tool_calls" else reply


class StreamReader:
    """The visible pieces of a stream, with a leading block of reasoning held back.

    `join` is litellm's function that makes one response of a list of chunks.
    """

    def __init__(self, stream: OpenStream, join: Callable[[list[Any]], Any]) -> None:
        self._stream, self._join = stream, join
        self.chunks: list[Any] = []
        self._raw = ""
        self._answering = False
        self._finish: Finish | None = None
        self._usage: Usage | None = None

    def __iter__(self) -> Iterator[str]:
        """A piece for each chunk, which is empty while the model thinks."""
        return map(self._read, self._stream.wrapper)

    def _read(self, chunk: Any) -> str:
        """The visible text that this chunk adds."""
        self.chunks.append(chunk)
        self._usage = _usage(chunk) or self._usage
        if not chunk.choices:
            return ""
        choice = chunk.choices[0]
        if self._finish in (None, "stop", "tool_calls"):
            self._finish = self._later_finish(choice)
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
        if not (native := self._stream.finish):
            raise UnusableReplyError("The stream ended before the reply did.")
        # litellm makes up its own count for usage that never came.
        reported = any(map(_usage, self._stream.wrapper.chunks))
        finish = _checked_stop(native) if self._finish in (None, "stop") else self._finish
        reply = _reply(self._raw, finish, self._usage if reported else None, seconds)
        if finish != "tool_calls":
            return reply
        message = self._join(self.chunks).choices[0].message
        # litellm passes OpenRouter's reasoning on in pieces, and leaves it out when it joins them.
        deltas = (choice.delta for chunk in self.chunks for choice in chunk.choices)
        details = [piece for delta in deltas for piece in _field(delta, "reasoning_details") or ()]
        return _with_tool_step(reply, message, reasoning_details=_joined_details(details))

    def _later_finish(self, choice: Any) -> Finish | None:
        """Tool calls can still be cut off by a later chunk, but a plain stop does not undo them."""
        finish = _finish(choice, choice.delta)
        return self._finish or finish if finish in (None, "stop") else finish


def _joined_details(pieces: list[dict[str, Any]]) -> list[dict[str, Any]]:
    joined: list[dict[str, Any]] = []
    for piece in pieces:
        field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(piece.get("type", ""))
        if field and joined and all(joined[-1].get(key) == piece.get(key) for key in ("type", "index")):
            text = (joined[-1].get(field) or "") + (piece.get(field) or "")
            joined[-1] |= {key: value for key, value in piece.items() if value} | {field: text}
        else:
            joined.append(dict(piece))
    return joined


def _with_tool_step(reply: Reply, message: Any, **reasoning: Any) -> Reply:
    fields = message.model_dump(exclude_none=True)
    fields = fields.get("provider_specific_fields", {}) | fields | reasoning
    if not fields.get("tool_calls"):
        return reply
    # Gemini's thoughts come as blocks with no signature, which no provider takes back.
    blocks = fields.get("thinking_blocks") or ()
    fields["thinking_blocks"] = [block for block in blocks if block.get("signature") or block.get("data")]
    step: ChatMessage = {
        "role": "assistant",
        # As it came, white space included: Claude's later thinking is bound to it.
        "content": without_surrogates(_after_reasoning(message.content or "") or "") or None,
        "tool_calls": [{key: value for key, value in call.items() if key != "index"} for call in fields["tool_calls"]],
    }
    return replace(reply, tool_step=step | {name: fields[name] for name in _REASONING_FIELDS if fields.get(name)})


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
    # A call that ran into the output limit has only part of its arguments.
    if getattr(message, "tool_calls", None) and choice.finish_reason != "length":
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
