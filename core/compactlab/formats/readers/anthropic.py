"""Anthropic Messages."""

from typing import Any

from compactlab.formats.format_types import MessageFormat
from compactlab.formats.json_values import Record, as_dict, as_list, dicts, label
from compactlab.formats.messages.content import placeholder
from compactlab.formats.readers import openai_chat
from compactlab.formats.readers.mixed_blocks import Block, split_blocks
from compactlab.formats.readers.openai_responses import ENCRYPTED

_OWN_BLOCKS = ("tool_use", "tool_result", "thinking", "compaction", "document", "search_result", "container_upload")


def _matches(item: Record) -> bool:
    if "role" not in item or not isinstance(item.get("content"), list):
        return False
    blocks = dicts(item["content"])
    return "stop_reason" in item or any(label(b.get("type")).endswith(_OWN_BLOCKS) or "source" in b for b in blocks)


def turns(item: Record) -> list[Record]:
    # Claude.ai adds captions for its own screen to a tool's blocks.
    captions = [block.get(key) for block in dicts(item["content"]) for key in ("message", "display_content")]
    found = split_blocks(openai_chat.turn(item), map(_block, as_list(item["content"])))
    return [*found, {"left_out": captions}] if any(captions) else found


def _block(block: Any) -> Block:
    kind = label(as_dict(block).get("type"))
    if kind.endswith("tool_use"):
        return "call", block
    if kind.endswith("tool_result"):
        return "result", {"tool_call_id": block.get("tool_use_id"), "content": _readable(block.get("content"))}
    if kind == "compaction":
        if block.get("content"):
            return "part", label(block["content"])
        return "note", ENCRYPTED if block.get("encrypted_content") else "a compaction failed here and left no summary."
    if kind == "container_upload":
        return "part", placeholder("file")
    return "part", block


def _readable(result: Any) -> Any:
    """Search results carry pages of ciphertext."""
    if isinstance(result, list):
        return [_readable(item) for item in result]
    if isinstance(result, dict):
        return {key: value for key, value in result.items() if not key.startswith("encrypted_")}
    return result


FORMAT = MessageFormat("Anthropic Messages", _matches, turns)
