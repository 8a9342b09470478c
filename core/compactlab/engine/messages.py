"""One chat message, read from an OpenAI dict."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from compactlab.errors import InputError
from compactlab.text import without_surrogates

_TEXT_KEYS = {
    "text": "text",
    "input_text": "text",
    "output_text": "text",
    "refusal": "refusal",
    "compaction": "content",
}
_ATTACHMENTS = frozenset({"image_url", "input_audio", "file", "video_url"})
_REASONING = frozenset({"thinking", "redacted_thinking", "reasoning"})


class Call(NamedTuple):
    id: str
    name: str
    arguments: str
    raw: Mapping[str, Any]


class Message(NamedTuple):
    role: str
    """`user`, `assistant` or `tool`."""
    text: str
    name: str = ""
    """The speaker, or the tool."""
    timestamp: str = ""
    calls: tuple[Call, ...] = ()
    attachments: tuple[dict[str, Any], ...] = ()
    raw: Mapping[str, Any] = {}

    @property
    def day(self) -> str:
        return self.timestamp[:10]

    @property
    def full_text(self) -> str:
        """The text with its tool calls and attachments spelled out."""
        if not self.calls and not self.attachments:
            return self.text
        attached = (f"[{part['type'].removesuffix('_url')}]" for part in self.attachments)
        called = (f"[called {call.name} {call.arguments}]" for call in self.calls)
        return "\n".join(filter(None, (self.text, *attached, *called)))


def read_message(raw: Mapping[str, Any]) -> Message:
    get = raw.get
    content, role = get("content"), raw["role"]
    attachments: tuple[dict[str, Any], ...] = ()
    if not isinstance(content, str):
        content, attachments = _read_parts(get("refusal") if content is None else content, role)
    if not content.isascii():
        content = without_surrogates(content)
    if len(raw) == 2 and role != "function" and "content" in raw:
        return Message(role, content, "", "", (), attachments, raw)
    calls = get("tool_calls") or ([{"function": raw["function_call"]}] if get("function_call") else ())
    return Message(
        "tool" if role == "function" else role,
        content,
        without_surrogates(str(get("name") or "")),
        _read_time(get("timestamp")),
        tuple(map(_read_call, calls)) if role == "assistant" else (),
        attachments,
        raw,
    )


def is_plain(raw: Mapping[str, Any]) -> bool:
    """It holds its role and well-formed text, and nothing else."""
    text = raw.get("content")
    return (
        len(raw) == 2
        and type(text) is str
        and bool(text.strip())
        and (text.isascii() or without_surrogates(text) is text)
    )


def _read_parts(content: Any, role: str) -> tuple[str, tuple[dict[str, Any], ...]]:
    if content is None or isinstance(content, str):
        return content or "", ()
    if role in ("tool", "function") and not _is_parts(content):
        return json.dumps(content, ensure_ascii=False, default=str), ()
    if not isinstance(content, list | tuple):
        raise InputError(f"its content is {type(content).__name__}, not text or a list of parts")
    texts, attachments = [], []
    for part in content:
        kind = part.get("type") if isinstance(part, dict) else None
        if isinstance(part, str):
            texts.append(part)
        elif kind in _TEXT_KEYS:
            texts.append(str(part.get(_TEXT_KEYS[kind]) or ""))
        elif kind in _ATTACHMENTS:
            attachments.append(part)
        elif kind not in _REASONING:
            raise InputError(f"it has a part of type {kind!r}. compactlab.load() converts other vendors' formats")
    return "\n".join(filter(None, texts)), tuple(attachments)


def _is_parts(content: Any) -> bool:
    known = _ATTACHMENTS | _TEXT_KEYS.keys()
    return isinstance(content, list) and all(isinstance(p, dict) and str(p.get("type")) in known for p in content)


def _read_call(raw: Any) -> Call:
    function = raw.get("function") if isinstance(raw, Mapping) else None
    if not isinstance(function, Mapping) or not function.get("name"):
        raise InputError("it has a tool call without a function name")
    arguments = function.get("arguments") or "{}"
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False, default=str)
    name = without_surrogates(str(function["name"]))
    return Call(str(raw.get("id") or ""), name, without_surrogates(arguments), raw)


def _read_time(value: Any) -> str:
    if isinstance(value, int | float):
        from datetime import UTC, datetime

        # No chat dates from the year 5000, so a larger number is in milliseconds.
        return datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC).isoformat()
    return without_surrogates(str(value)) if value else ""
