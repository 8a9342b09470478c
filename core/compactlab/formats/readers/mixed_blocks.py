"""For formats that keep text, tool calls and tool results together in one message's blocks."""

from collections.abc import Iterable
from typing import Any, Literal

from compactlab.formats.json_values import Record

Block = tuple[Literal["part", "call", "result", "note"], Any]


def split_blocks(base: Record, blocks: Iterable[Block]) -> list[Record]:
    """OpenAI turns in the order of the blocks. `base` has the role, time and model of the message."""
    turns: list[Record] = []
    current: Record | None = None
    for kind, value in blocks:
        if kind == "note":
            turns.append({"note": value})
        elif kind == "result":
            turns.append({"role": "tool", "timestamp": base.get("timestamp"), **value})
            current = None
        else:
            if current is None:
                turns.append(current := base | {"content": [], "tool_calls": []})
            if kind == "call":
                current["tool_calls"].append(value)
            else:
                current["content"].append(value)
    if base.get("role") == "user":  # Results must come straight after their calls.
        turns.sort(key=lambda turn: turn.get("role") != "tool")
    return turns
