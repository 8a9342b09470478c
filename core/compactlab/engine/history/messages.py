"""One chat message, read from an OpenAI dict."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from compactlab.errors import InputError
from compactlab.text import without_surrogates

ROLES = {role: role for role in ("system", "user", "assistant", "tool")} | {"developer": "system", "function": "tool"}
_TEXT_KEYS = {
    "text": "text",
    "input_text": "text",
    "output_text": "text",
    "refusal": "refusal",
    "compaction": "content",
}
REASONING_PARTS = frozenset({"thinking", "redacted_thinking", "reasoning"})
# Another vendor's calls and results. Passed through unread, they could be parted from each other.
_FOREIGN_TRAFFIC = frozenset({"tool_use", "tool_result"})
# A list with one of these is a message's parts. Any other list that a tool returns is its data.
_KNOWN_PARTS = {*_TEXT_KEYS, "image_url", "image", "input_image", "input_audio", "video_url", "file", "input_file"}
_KNOWN_PARTS |= {"document", "search_result"}
_NAME_KEYS = ("filename", "file_name", "title", "name", "url", "file_url", "file_id", "source")


class Call(NamedTuple):
    id: str
    name: str
    arguments: str
    raw: Mapping[str, Any]


class Message(NamedTuple):
    role: str
    """`system`, `user`, `assistant` or `tool`."""
    text: str
    name: str = ""
    """The speaker, or the tool."""
    timestamp: str = ""
    calls: tuple[Call, ...] = ()
    attachments: tuple[dict[str, Any], ...] = ()
    """The parts that are not text: images, files, and whatever else compactlab does not know."""
    raw: Mapping[str, Any] = {}

    @property
    def day(self) -> str:
        return self.timestamp[:10]

    @property
    def is_empty(self) -> bool:
        return not (self.text.strip() or self.calls or self.attachments or self.role == "tool")

    @property
    def full_text(self) -> str:
        """The text with its tool calls and attachments spelled out."""
        if not self.calls and not self.attachments:
            return self.text
        attached = (f"[{attachment_name(part)}] {text_within(part)}".strip() for part in self.attachments)
        called = (f"[called {call.name} {call.arguments}]" for call in self.calls)
        return "\n".join(filter(None, (self.text, *attached, *called)))


def read_message(raw: Mapping[str, Any]) -> Message:
    get = raw.get
    content, role = get("content"), ROLES.get(raw["role"], raw["role"])
    attachments: tuple[dict[str, Any], ...] = ()
    if not isinstance(content, str):
        content, attachments = _read_parts(get("refusal") if content is None else content, role)
    if not content.isascii():
        content = without_surrogates(content)
    if len(raw) == 2 and "content" in raw:
        return Message(role, content, "", "", (), attachments, raw)
    calls = get("tool_calls") or ([{"function": raw["function_call"]}] if get("function_call") else ())
    return Message(
        role,
        content,
        without_surrogates(str(get("name") or "")),
        _read_time(get("timestamp")),
        tuple(map(_read_call, calls)) if role == "assistant" else (),
        attachments,
        raw,
    )


def attachment_name(part: Mapping[str, Any]) -> str:
    """Its file name, title or address, or failing those its type."""
    for holder in (part, *(value for value in part.values() if isinstance(value, Mapping))):
        for name in map(holder.get, _NAME_KEYS):
            if isinstance(name, str) and name.strip() and not name.startswith("data:"):
                # A URL's query can hold a signature.
                return without_surrogates(" ".join(name.partition("?")[0].split()))[-200:]
    return str(part["type"]).removesuffix("_url")


def text_within(part: Any) -> str:
    """The readable text in a part such as a document or a search result."""
    if isinstance(part, list):
        return "\n".join(filter(None, map(text_within, part)))
    if not isinstance(part, Mapping):
        return without_surrogates(part) if isinstance(part, str) else ""
    source = part.get("source")
    plain = part.get("data") if part.get("type") == "text" else None
    return text_within([part.get("text"), plain, part.get("content"), source if isinstance(source, Mapping) else None])


def _read_parts(content: Any, role: str) -> tuple[str, tuple[dict[str, Any], ...]]:
    if content is None or isinstance(content, str):
        return content or "", ()
    if role == "tool" and not is_parts(content):
        return json.dumps(content, ensure_ascii=False, default=str), ()
    if not isinstance(content, list | tuple):
        raise InputError(f"its content is {type(content).__name__}, not text or a list of parts")
    texts, attachments = [], []
    for part in content:
        kind = part.get("type") if isinstance(part, dict) else None
        if isinstance(part, str):
            texts.append(part)
        elif not isinstance(kind, str) or kind in _FOREIGN_TRAFFIC:
            raise InputError(f"it has a part of type {kind!r}. compactlab.load() converts other vendors' formats")
        elif kind in _TEXT_KEYS:
            texts.append(str(part.get(_TEXT_KEYS[kind]) or ""))
        elif kind not in REASONING_PARTS:
            attachments.append(part)
    return "\n".join(filter(None, texts)), tuple(attachments)


def is_parts(content: Any) -> bool:
    kinds = [part.get("type") if isinstance(part, dict) else None for part in content] if type(content) is list else []
    return all(isinstance(kind, str) for kind in kinds) and not _KNOWN_PARTS.isdisjoint(kinds)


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
