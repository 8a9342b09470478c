"""LangChain messages, from `messages_to_dict`, `dumpd` or `model_dump`."""

from compactlab.formats.format_types import MessageFormat
from compactlab.formats.json_values import Record, as_dict, as_list, dicts, first, keyword
from compactlab.formats.messages.roles import ROLES
from compactlab.formats.readers import openai_chat

_CALL_BLOCKS = ("tool_use", "tool_call", "function_call")


def _unwrap(item: Record) -> tuple[object, Record]:
    if item["type"] == "constructor":
        return (as_list(item.get("id")) or [""])[-1], as_dict(item.get("kwargs"))
    return item["type"], as_dict(item.get("data")) or item


def _matches(item: Record) -> bool:
    if "type" not in item or "role" in item:
        return False
    kind, fields = _unwrap(item)
    return "content" in fields and (fields is not item or keyword(kind) in ROLES)


def _turns(item: Record) -> list[Record]:
    kind, fields = _unwrap(item)
    if keyword(kind) in ("remove", "removemessage"):
        return []
    turn = openai_chat.turn(fields) | {"role": fields.get("role") or kind}
    turn["model"] = first(as_dict(fields.get("response_metadata")), "model_name", "model")
    raw, blocks = as_dict(fields.get("additional_kwargs")), fields["content"]
    # One call can stand in three places: parsed, as the provider sent it, and as a block of the content.
    in_content = [block for block in dicts(blocks) if block.get("type") in _CALL_BLOCKS]
    parsed = dicts(fields.get("tool_calls")) + dicts(fields.get("invalid_tool_calls"))
    turn["tool_calls"] = parsed or first(raw, "tool_calls", "function_call") or in_content
    if in_content:
        turn["content"] = [block for block in blocks if as_dict(block).get("type") not in _CALL_BLOCKS]
    return [turn]


FORMAT = MessageFormat("LangChain messages", _matches, _turns)
