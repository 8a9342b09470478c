"""A SWE-agent trajectory. Its "history" is the conversation, and its "trajectory" tells the same steps again."""

from compactlab.formats.format_types import ExportFormat
from compactlab.formats.json_values import Record, as_list, dicts


def _matches(record: Record) -> bool:
    return isinstance(record.get("trajectory"), list) and any("agent" in item for item in dicts(record.get("history")))


def _unpack(record: Record) -> Record:
    history = dicts(record["history"])
    messages = [
        {key: item.get(key) for key in ("role", "content", "tool_calls")}
        | {"tool_call_id": next(iter(as_list(item.get("tool_call_ids"))), None)}
        for item in history
        if not item.get("is_demo")
    ]
    return {"messages": messages, "left_out": [item for item in history if item.get("is_demo")]}


# "action" is the command as it was parsed out of a message.
_NOISE = frozenset(["trajectory", "action", "info", "replay_config", "environment"])
FORMAT = ExportFormat("SWE-agent trajectory", _matches, _unpack, _NOISE)
