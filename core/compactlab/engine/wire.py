"""Messages in the shape that every provider accepts."""

import base64
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from compactlab.engine.messages import Call, Message
from compactlab.engine.patterns import lazy_re
from compactlab.engine.wording import Wording
from compactlab.models.calls import ChatMessage
from compactlab.models.catalog import Family

_PLAIN_NAME = lazy_re(r"[A-Za-z0-9_-]{1,64}")
_NOT_IN_ID = lazy_re(r"[^A-Za-z0-9_-]")
# litellm carries Gemini's signature in the call's id, after this mark.
_SIGNATURE_MARK = "__thought__"
# Google's documented stand-in for a call that Gemini did not make.
_PLACEHOLDER_SIGNATURE = base64.b64encode(b"skip_thought_signature_validator").decode()
_NEEDED_BACK: dict[Family, tuple[str, ...]] = {
    "openai": ("reasoning_items",),
    "anthropic": ("thinking_blocks",),
    "deepseek": ("reasoning_content",),
    "gemini": (),
    "qwen": (),
    "other": ("reasoning_items", "thinking_blocks", "reasoning_content", "reasoning_details"),
}


@dataclass(frozen=True)
class Dialect:
    """What the target needs. A family of `other` may be any provider, so an open turn keeps all that it came with."""

    family: Family
    wording: Wording
    uses_tools: bool


def exchanges(messages: Sequence[Message]) -> Iterator[list[Message]]:
    """Each message alone, except that tool results go with the calls before them."""
    group: list[Message] = []
    for message in messages:
        if group and not (message.role == "tool" and group[0].calls):
            yield group
            group = []
        group.append(message)
    if group:
        yield group


def to_wire(messages: Sequence[Message], dialect: Dialect, pending: bool = False) -> list[ChatMessage]:
    wire: list[ChatMessage] = []
    for first, *rest in exchanges(messages):
        results = _paired(first.calls, rest) if first.calls else None
        if results:
            wire += _exchange(first, results, dialect, pending)
        elif first.calls or first.role == "tool":
            wire.append(_said(Message("assistant", as_text([first, *rest], dialect.wording), first.name), dialect))
        elif first.text.strip() or first.attachments:
            wire.append(with_cache_mark(_said(first, dialect), [first], dialect))
    return joined(wire)


def as_text(messages: Iterable[Message], wording: Wording) -> str:
    return "\n".join(
        f"[{wording.speaker(message)}{wording.colon}{message.full_text}]"
        if message.role == "tool"
        else message.full_text
        for message in messages
    )


def joined(wire: Iterable[ChatMessage]) -> list[ChatMessage]:
    """Neighbours of one role become one message."""
    result: list[ChatMessage] = []
    run: list[ChatMessage] = []
    for message in wire:
        if run and (message["role"] != run[0]["role"] or message["role"] == "tool"):
            result.append(_join(run) if len(run) > 1 else run[0])
            run = []
        run.append(message)
    return [*result, _join(run) if len(run) > 1 else run[0]] if run else result


def prefixed(text: str, message: ChatMessage) -> ChatMessage:
    content = message["content"] or ""
    return {**message, "content": text + content if isinstance(content, str) else [_text_part(text), *content]}


def with_cache_mark(wire: ChatMessage, sources: Sequence[Message], dialect: Dialect) -> ChatMessage:
    """Anthropic caches only up to a `cache_control` mark, so a caller's mark stays. Other providers refuse it."""
    if dialect.family != "anthropic":
        return wire
    holders = [part for source in sources for part in (source.raw, *_parts(source.raw.get("content") or ""))]
    marks = [part["cache_control"] for part in holders if isinstance(part, Mapping) and part.get("cache_control")]
    if not marks:
        return wire
    *rest, last = _parts(wire["content"])
    return {**wire, "content": [*rest, {**last, "cache_control": deepcopy(marks[-1])}]}


def with_unique_ids(wire: list[ChatMessage]) -> list[ChatMessage]:
    """Logs reuse and omit call ids, which providers refuse. Results are in their calls' order, so can be renamed."""
    seen: set[str] = set()
    waiting: list[str] = []
    result = []
    for message in wire:
        if "tool_calls" in message:
            waiting = []
            for call in message["tool_calls"]:
                waiting.append(_unused(call["id"], seen))
                seen.add(waiting[-1])
            calls = [{**call, "id": new} for call, new in zip(message["tool_calls"], waiting, strict=True)]
            message = {**message, "tool_calls": calls}
        elif message["role"] == "tool":
            message = {**message, "tool_call_id": waiting.pop(0)}
        result.append(message)
    return result


def _unused(call_id: str, seen: set[str]) -> str:
    new, number = call_id, len(seen)
    while not new or new in seen:
        new, number = f"call_{number}", number + 1
    return new


def _said(message: Message, dialect: Dialect) -> ChatMessage:
    wire: ChatMessage = {"role": message.role, "content": message.text}
    if message.attachments and message.role == "user":
        texts = [_text_part(message.text)] if message.text.strip() else []
        wire["content"] = [*texts, *deepcopy(message.attachments)]
    elif message.attachments:
        wire["content"] = message._replace(calls=()).full_text
    if message.name and _PLAIN_NAME.fullmatch(message.name):
        wire["name"] = message.name
    elif message.name:
        wire = prefixed(f"{message.name}: ", wire)
    # With tools in play, DeepSeek's thinking mode refuses an assistant message without this field.
    if dialect.uses_tools and dialect.family == "deepseek" and message.role == "assistant":
        wire["reasoning_content"] = str(message.raw.get("reasoning_content") or "")
    return wire


def _paired(calls: Sequence[Call], results: Sequence[Message]) -> list[Message] | None:
    """The results in the order of their calls, or None if a provider would refuse the exchange."""
    if len(calls) != len(results) or not all(map(_well_formed, calls)):
        return None
    by_id: dict[str, list[Message]] = {}
    for result in reversed(results):
        by_id.setdefault(str(result.raw.get("tool_call_id") or ""), []).append(result)
    paired = [by_id[call.id].pop() for call in calls if by_id.get(call.id)]
    return paired if len(paired) == len(calls) else None


def _well_formed(call: Call) -> bool:
    try:
        return bool(_PLAIN_NAME.fullmatch(call.name)) and isinstance(json.loads(call.arguments), dict)
    except (ValueError, RecursionError):
        return False


def _exchange(asking: Message, results: list[Message], dialect: Dialect, pending: bool) -> list[ChatMessage]:
    wire = _said(asking, dialect)
    wire["content"] = wire["content"] if wire["content"].strip() else None
    wire["tool_calls"] = calls = [_call(call, dialect.family if pending else None) for call in asking.calls]
    if pending:
        wire |= {key: deepcopy(asking.raw[key]) for key in _NEEDED_BACK[dialect.family] if asking.raw.get(key)}
        if dialect.family == "gemini" and not _signature(asking.calls[0]):
            calls[0]["provider_specific_fields"] = {"thought_signature": _PLACEHOLDER_SIGNATURE}
    answers = (
        {"role": "tool", "tool_call_id": call["id"], "content": result.full_text if result.full_text.strip() else "[]"}
        for call, result in zip(calls, results, strict=True)
    )
    return [wire, *answers]


def _call(call: Call, open_for: Family | None) -> dict[str, Any]:
    call_id = _NOT_IN_ID.sub("_", call.id.partition(_SIGNATURE_MARK)[0])[:40]
    wire = {"id": call_id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
    if open_for in ("gemini", "other") and (signature := _signature(call)):
        wire["provider_specific_fields"] = {"thought_signature": signature}
        if "extra_content" in call.raw:
            wire["extra_content"] = deepcopy(call.raw["extra_content"])
    return wire


def _signature(call: Call) -> str:
    holders = (
        call.raw.get("provider_specific_fields"),
        call.raw["function"].get("provider_specific_fields"),
        (call.raw.get("extra_content") or {}).get("google"),
    )
    found = (holder.get("thought_signature") for holder in holders if holder)
    return str(next(filter(None, found), call.id.partition(_SIGNATURE_MARK)[2]))


def _join(run: list[ChatMessage]) -> ChatMessage:
    merged = {key: value for message in run for key, value in message.items()}
    if len({message.get("name") for message in run}) > 1:
        del merged["name"]
        run = [prefixed(f"{message['name']}: ", message) if "name" in message else message for message in run]
    contents = [message["content"] for message in run if message["content"]]
    if all(isinstance(content, str) for content in contents):
        return {**merged, "content": "\n\n".join(contents)}
    return {**merged, "content": [part for content in contents for part in _parts(content)]}


def _parts(content: Any) -> list[Any]:
    return [_text_part(content)] if isinstance(content, str) else list(content)


def _text_part(text: str) -> dict[str, str]:
    return {"type": "text", "text": text}
