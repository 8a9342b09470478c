"""Chat dicts that show the engine what another format's messages say. They are read, and never sent."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from compactlab.engine.history.messages import REASONING_PARTS, is_parts
from compactlab.engine.providers.dialects import CACHE_MARKS
from compactlab.models.calls import ChatMessage

Block = dict[str, Any]

TEXT_BLOCKS = ("text", "input_text", "output_text")
REASONING_BLOCKS = (*REASONING_PARTS, "reasoning_content")
_NOT_IN_NAME = re.compile(r"[^A-Za-z0-9_-]")
# No word is this long, so such a string is ciphertext or a file.
_ENCODED = re.compile(r"\S{1000}")


def blocks_of(content: Any) -> list[Block]:
    parts = content if isinstance(content, list) else [content] if content else []
    return [part if isinstance(part, dict) else {"type": "text", "text": str(part)} for part in parts]


def with_text(content: Any, text: str, attachments: bool, kind: str = "text") -> str | list[Block]:
    """Other text in place of a content's own. `kind` is what the format calls a text block."""
    others = [block for block in blocks_of(content) if attachments and block.get("type") not in TEXT_BLOCKS]
    thoughts = [block for block in others if block.get("type") in REASONING_BLOCKS]
    rest = [block for block in others if block not in thoughts]
    return [*thoughts, {"type": kind, "text": text}, *rest] if others else text


def view(role: str, blocks: Iterable[Block], calls: Sequence[Block] = (), **fields: Any) -> ChatMessage:
    """One message: its reasoning, then all its text as one, then whatever else it holds."""
    thoughts, texts, others = [], [], []
    for block in blocks:
        kind = block.get("type")
        if kind in TEXT_BLOCKS or kind == "refusal":
            texts.append(str(block.get("text") or block.get("refusal") or ""))
        elif kind in REASONING_BLOCKS:
            thoughts.append(str(block.get("thinking") or ""))
        elif "cachePoint" not in block:
            others.append(_attachment(block))
    text = "\n".join(filter(None, texts))
    parts = [{"type": "thinking", "thinking": "".join(thoughts)}] if thoughts else []
    content = [*parts, {"type": "text", "text": text}, *others] if parts or others else text
    return {"role": role, "content": content, **({"tool_calls": list(calls)} if calls else {}), **fields}


def call_view(call_id: Any, name: Any, arguments: Any) -> Block:
    """The engine takes a call only with a plain name and a JSON object, while other formats allow more."""
    try:
        given = json.loads(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        given = arguments
    text = json.dumps(given if isinstance(given, dict) else {"input": given}, ensure_ascii=False, default=str)
    function = {"name": _NOT_IN_NAME.sub("_", str(name or "tool"))[:64], "arguments": text}
    return {"id": str(call_id), "type": "function", "function": function}


def as_text(value: Any) -> str:
    """Data as JSON, without what is encrypted or encoded."""
    return json.dumps(_readable(value), ensure_ascii=False, default=str)


def _attachment(block: Block) -> Block:
    # Clients move their cache marks at every request, and the history must not seem to have changed.
    part = {key: value for key, value in block.items() if key not in CACHE_MARKS}
    if is_parts([part]) and part["type"] != "compaction":
        return part
    return {"type": "attachment", "name": str(part.get("type") or "data"), "text": as_text(part)}


def _readable(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _readable(item) for key, item in value.items() if not str(key).startswith("encrypted_")}
    if isinstance(value, list):
        return list(map(_readable, value))
    return "…" if isinstance(value, bytes) or (isinstance(value, str) and _ENCODED.match(value)) else value
