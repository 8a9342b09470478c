"""ShareGPT turns, with tool use as LLaMA-Factory writes it."""

from compactlab.formats.format_types import MessageFormat
from compactlab.formats.json_values import Record, as_dict, dicts, embedded, first, keyword
from compactlab.formats.readers import openai_chat

_CALLS = ("functioncall", "toolcall")


def _matches(item: Record) -> bool:
    if "from" in item:
        return "value" in item or "text" in item or "content" in item
    return keyword(item.get("role")) in _CALLS


def _turns(item: Record) -> list[Record]:
    turn = openai_chat.turn(item) | {
        "role": first(item, "from", "role"),
        "content": first(item, "value", "text", "content"),
    }
    if keyword(turn["role"]) not in _CALLS:
        return [turn]
    calls = embedded(turn["content"])
    calls = dicts(calls) or [as_dict(calls)]
    if all("name" in call or "function" in call for call in calls):
        return [turn | {"role": "assistant", "content": "", "tool_calls": calls, "continues": True}]
    return [turn | {"role": "assistant"}]


FORMAT = MessageFormat("ShareGPT", _matches, _turns)
