"""OpenAI Chat Completions messages, and the many logs that look like them."""

from compactlab.errors import InputError
from compactlab.formats.format_types import MessageFormat
from compactlab.formats.json_values import Record, as_dict, first, shown

_ROLE = ("role", "speaker", "sender", "author", "Role", "角色")
_CONTENT = ("content", "text", "message", "utterance", "body", "value", "blocks", "refusal", "Content", "内容")
_TIME = ("timestamp", "created_at", "createdAt", "create_time", "created", "time", "时间")
_PLAIN_KEYS = frozenset(["role", "content", "name", "model", "timestamp", "tool_call_id", "id", "session_id"])
_ROLE_KEYS, _CONTENT_KEYS = frozenset(_ROLE), frozenset(_CONTENT)


def is_bare(item: Record) -> bool:
    """Only a known role and text. Most messages are, and they need no detection or translation."""
    return len(item) == 2 and type(item.get("content")) is str and item.get("role") in ("user", "assistant", "system")


def is_plain(item: Record) -> bool:
    """Whether its content is the only text that it could hold."""
    return type(item.get("content")) is str and _PLAIN_KEYS.issuperset(item)


def _matches(item: Record) -> bool:
    return "role" in item or not (_ROLE_KEYS.isdisjoint(item) or _CONTENT_KEYS.isdisjoint(item))


def turn(item: Record) -> Record:
    """Other readers start from this for the fields that they share with OpenAI."""
    fields = as_dict(item["additional_kwargs"]) | item if "additional_kwargs" in item else item
    role = first(item, *_ROLE)
    return {
        "role": role.get("role") if isinstance(role, dict) else role,
        "content": first(item, *_CONTENT) or as_dict(item.get("audio")).get("transcript") or item.get("content"),
        "tool_calls": first(fields, "tool_calls", "toolCalls", "function_call"),
        "tool_call_id": first(fields, "tool_call_id", "toolCallId"),
        "name": item.get("name"),
        "model": item.get("model"),
        "timestamp": first(item, *_TIME),
    }


def _turns(item: Record) -> list[Record]:
    if is_bare(item):
        return [item]
    found = turn(item)
    if found["content"] is None and not found["tool_calls"] and _CONTENT_KEYS.isdisjoint(item):
        # SDKs leave out a null, so a reply that was all reasoning has no content.
        if found["role"] == "assistant" and all(key == "role" or key.startswith("reasoning") for key in item):
            return []
        raise InputError(f'it has no "content", only {shown(list(item))}')
    return [found]


FORMAT = MessageFormat("OpenAI chat", _matches, _turns)
