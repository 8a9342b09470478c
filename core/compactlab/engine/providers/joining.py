"""The rules that hold between messages: the order of roles, and ids that are used once."""

from itertools import groupby
from typing import Any

from compactlab.engine.providers.dialects import CACHE_MARKS
from compactlab.models.calls import ChatMessage

_MOST_CACHE_MARKS = 4

Traced = tuple[ChatMessage, tuple[int, ...]]
"""A message to send, and the indexes of the caller's messages that it stands for."""


def prefixed(text: str, message: ChatMessage) -> ChatMessage:
    content = message.get("content") or ""
    return {**message, "content": text + content if isinstance(content, str) else [*_parts(text), *content]}


def alternating(messages: list[Traced]) -> list[Traced]:
    """Neighbours of one role become one message."""
    result: list[Traced] = []
    for role, neighbours in groupby(messages, key=lambda traced: traced[0]["role"]):
        run = list(neighbours)
        if role == "tool" or len(run) == 1:
            result += run
        else:
            result.append((_joined([message for message, _ in run]), tuple(at for _, sources in run for at in sources)))
    return result


def with_unique_ids(messages: list[Traced]) -> list[Traced]:
    """Logs reuse and omit call ids, which providers refuse."""
    seen: set[str] = set()
    renamed: dict[str, list[str]] = {}
    result = []
    for message, sources in messages:
        if message.get("tool_calls"):
            calls, renamed = [], {}
            for call in message["tool_calls"]:
                new, number = call["id"], len(seen)
                while not new or new in seen:
                    new, number = f"call_{number}", number + 1
                seen.add(new)
                renamed.setdefault(call["id"], []).append(new)
                calls.append({**call, "id": new})
            message = {**message, "tool_calls": calls}
        elif message["role"] == "tool":
            message = {**message, "tool_call_id": renamed[message["tool_call_id"]].pop(0)}
        result.append((message, sources))
    return result


def with_few_cache_marks(messages: list[Traced]) -> None:
    """Claude takes four. The system prompt's and the newest stay."""
    marked = []
    for message, _ in messages:
        parts = message["content"] if isinstance(message.get("content"), list) else []
        holders = (*parts, *(message.get("tool_calls") or ()), message)
        marked += [(message["role"] == "system", holder) for holder in holders if holder.get("cache_control")]
    for _, holder in sorted(marked, key=lambda entry: entry[0])[:-_MOST_CACHE_MARKS]:
        del holder["cache_control"]


def _joined(run: list[ChatMessage]) -> ChatMessage:
    merged = {key: value for message in run for key, value in message.items() if key not in CACHE_MARKS}
    if len({message.get("name") for message in run}) > 1:
        del merged["name"]
        run = [prefixed(f"{message['name']}: ", message) if message.get("name") else message for message in run]
    contents = [_marked(message) for message in run if message.get("content")]
    if all(isinstance(content, str) for content in contents):
        return {**merged, "content": "\n\n".join(contents)}
    return {**merged, "content": [part for content in contents for part in _parts(content)]}


def _marked(message: ChatMessage) -> Any:
    """A cache mark on a whole message moves to its last part, so that it stays ahead of the text that follows."""
    marks = {key: message[key] for key in CACHE_MARKS if key in message}
    if not marks:
        return message["content"]
    *rest, last = _parts(message["content"])
    return [*rest, last | marks]


def _parts(content: Any) -> list[Any]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)
