"""Typed parts, as OpenTelemetry's GenAI conventions and the Vercel AI SDK write them. Traces are full of both."""

from typing import Any

from compactlab.formats.format_types import MessageFormat
from compactlab.formats.json_values import Record, as_dict, as_list, dicts, first, keyword, label
from compactlab.formats.messages.content import placeholder
from compactlab.formats.readers import openai_chat
from compactlab.formats.readers.mixed_blocks import Block, split_blocks

_RESULTS = ("toolresult", "toolcallresponse")


def _matches(item: Record) -> bool:
    if "role" not in item:
        return False
    if "parts" in item:
        return any(part.get("type") for part in dicts(item["parts"]))
    content = item.get("content")
    return isinstance(content, list) and any(keyword(p.get("type")) in ("toolcall", *_RESULTS) for p in dicts(content))


def _turns(item: Record) -> list[Record]:
    parts = as_list(first(item, "parts", "content"))
    blobs = [part for part in dicts(parts) if part.get("type") == "blob"]
    return [*split_blocks(openai_chat.turn(item), map(_block, parts)), {"left_out": blobs}]


def _block(part: Any) -> Block:
    kind = keyword(as_dict(part).get("type"))
    if kind == "toolcall":
        return "call", part
    if kind in _RESULTS:
        result = first(part, "response", "result", "output")
        if as_dict(result).keys() == {"type", "value"}:
            result = result["value"]
        return "result", {"tool_call_id": first(part, "toolCallId", "id"), "content": result}
    if kind in ("blob", "uri", "file") and "modality" in part:  # A blob's "content" is base64, not text.
        image = {
            "type": "image",
            "mime_type": part.get("mime_type"),
            "data": part.get("content"),
            "url": part.get("uri"),
        }
        name = first(part, "uri", "file_id", "mime_type")
        return "part", image if part["modality"] == "image" else placeholder(label(part["modality"]), name)
    return "part", part


FORMAT = MessageFormat("OpenTelemetry and AI SDK parts", _matches, _turns)
