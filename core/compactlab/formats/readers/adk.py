"""A session of Google's Agent Development Kit, in snake_case or camelCase. Each event holds Gemini content."""

from typing import Any

from compactlab.formats.format_types import ExportFormat
from compactlab.formats.json_values import Record, as_dict, dicts, first, label


def _matches(record: Record) -> bool:
    return isinstance(record.get("events"), list) and ("app_name" in record or "appName" in record)


def _unpack(record: Record) -> Record:
    events: list[Record] = []
    left_out: list[Any] = []
    starts: dict[str, int] = {}
    for event in dicts(record["events"]):
        rewind = label(first(as_dict(event.get("actions")), "rewind_before_invocation_id", "rewindBeforeInvocationId"))
        if rewind and rewind in starts:
            left_out += events[starts[rewind] :]
            del events[starts[rewind] :]
        starts.setdefault(label(first(event, "invocation_id", "invocationId")), len(events))
        # A partial event is a piece of the stream, which the next whole one repeats.
        (left_out if event.get("partial") else events).append(event)
    several = len({label(event.get("author")) for event in events} - {"user"}) > 1
    contents = [content for event in events if (content := _content(event, several))]
    return {"title": record.get("id"), "contents": contents, "left_out": left_out}


def _content(event: Record, several_agents: bool) -> Record | None:
    content, author = as_dict(event.get("content")), event.get("author")
    spoken = first(event, "input_transcription", "inputTranscription", "output_transcription", "outputTranscription")
    if not (parts := content.get("parts") or ([{"text": as_dict(spoken).get("text")}] if spoken else None)):
        return None
    # An agent is the author of its tools' results too, which have the user's role.
    role = "user" if author == "user" else content.get("role") or "model"
    found = {"role": role, "parts": parts, "timestamp": event.get("timestamp")}
    if role == "model":
        found |= {"model": first(event, "model_version", "modelVersion"), "name": author if several_agents else None}
    return found


_NOISE = frozenset(["state", "actions", "error_message", "errorMessage"])
FORMAT = ExportFormat("Google ADK session", _matches, _unpack, _NOISE)
