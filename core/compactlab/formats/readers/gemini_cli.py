"""A session of Gemini CLI, from ~/.gemini/tmp/*/chats/: one JSON document, or lines that add to it or change it."""

from collections.abc import Iterator
from typing import Any

from compactlab.formats.format_types import EventLogFormat
from compactlab.formats.json_values import Record, as_dict, as_list, dicts, first, label

_CHANGES = ("$set", "$patch", "$rewindTo")
_NOTICES = ("info", "warning", "error")


def _events(record: Record) -> Iterator[tuple[str, Record]]:
    if "sessionId" in record and "projectHash" in record:
        yield label(record["sessionId"]), record
    elif any(key in record for key in _CHANGES):
        yield "", record


def _continues(record: Record) -> bool:
    return record.get("type") in ("user", "gemini", *_NOTICES) and "id" in record


def _unpack(events: list[Record]) -> list[Record]:
    messages: dict[str, Record] = {}
    left_out: list[Any] = []
    title = None
    for event in events:
        fields, patch = as_dict(event.get("$set")) or event, as_dict(event.get("$patch"))
        title = fields.get("summary") or title
        gone = [key for key in map(label, as_list(patch.get("removeIds"))) if key in messages]
        if isinstance(fields.get("messages"), list):
            gone = list(messages)
        elif "$rewindTo" in event:
            keys, target = list(messages), label(event["$rewindTo"])
            gone = keys[keys.index(target) :] if target in messages else keys
        left_out += [messages.pop(key) for key in dict.fromkeys(gone)]
        for message in [event] if _continues(event) else dicts(fields.get("messages")):
            key = label(message.get("id")) or f"unnamed {len(left_out)}"
            left_out.append(messages.get(key))  # A message is written again whenever it grows.
            messages[key] = message
        for update in dicts(patch.get("updates")) or [patch]:
            if earlier := messages.get(key := label(update.get("id"))):
                left_out.append(earlier)
                messages[key] = _patched(earlier, update)
    left_out += [message for message in messages.values() if message.get("type") in _NOTICES]
    said = [turn for message in messages.values() if message.get("type") not in _NOTICES for turn in _turns(message)]
    return [{"title": title, "messages": _without_repeated_results(said), "left_out": left_out}]


def _patched(message: Record, update: Record) -> Record:
    changes = {label(call.get("id")): call for call in dicts(update.get("toolCalls"))}
    calls = [call | changes.get(label(call.get("id")), {}) for call in dicts(message.get("toolCalls"))]
    return message | update | {"toolCalls": calls}


def _turns(message: Record) -> list[Record]:
    calls, when = dicts(message.get("toolCalls")), message.get("timestamp")
    asked = [{"functionCall": {key: call.get(key) for key in ("id", "name", "args")}} for call in calls]
    role = "model" if message.get("type") == "gemini" else message.get("type")
    parts = [*_parts(message.get("content")), *asked]
    results = [part for call in calls for part in _result(call)]
    turn = {"role": role, "parts": parts, "model": message.get("model"), "timestamp": when}
    return [turn, {"role": "user", "parts": results, "timestamp": when}] if results else [turn]


def _parts(content: Any) -> list[Any]:
    return content if isinstance(content, list) else [content] if content else []


def _result(call: Record) -> list[Any]:
    parts = _parts(call.get("result"))
    # Text among a tool's results is not the user's.
    loose = [part for part in parts if isinstance(part, str) or "text" in as_dict(part)]
    others = [part for part in parts if part not in loose]
    if not loose and others:
        return others
    response = [as_dict(part).get("functionResponse", part) for part in parts] or first(call, "status")
    return [{"functionResponse": {"id": call.get("id"), "name": call.get("name"), "response": response}}]


def _without_repeated_results(turns: list[Record]) -> list[Record]:
    """Newer versions also write each result as a message of the user's."""
    seen: set[str] = set()

    def is_new(part: Any) -> bool:
        key = label(as_dict(as_dict(part).get("functionResponse")).get("id"))
        repeated = key in seen
        seen.update([key] if key else [])
        return not repeated

    for turn in turns:
        if turn["role"] == "model":
            seen.clear()
        turn["parts"] = list(filter(is_new, turn["parts"]))
    return turns


_FOR_THE_SCREEN = ["description", "resultDisplay", "displayContent", "memoryScratchpad", "directories"]
FORMAT = EventLogFormat("Gemini CLI session", _events, _unpack, frozenset(_FOR_THE_SCREEN), _continues)
