"""Spans that follow OpenTelemetry's GenAI conventions, as OTLP JSON or as the console exporter prints them."""

import re
from collections.abc import Iterator
from typing import Any

from compactlab.errors import InputError
from compactlab.formats.format_types import EventLogFormat
from compactlab.formats.json_values import Record, as_dict, as_list, dicts, embedded, first, label
from compactlab.formats.messages.content import content_of

_INPUT, _OUTPUT = "gen_ai.input.messages", "gen_ai.output.messages"
# Older instrumentations number each field of each message.
_NUMBERED = re.compile(r"gen_ai\.(prompt|completion)\.(\d{1,6})\.(?:tool_calls\.(\d{1,6})\.)?(\w+)")


def _events(record: Record) -> Iterator[tuple[str, Record]]:
    """A trace is a session. Of each span, only what the GenAI conventions define is kept."""
    resources = dicts(first(record, "resourceSpans", "resource_spans"))
    scopes = (scope for resource in resources for scope in dicts(first(resource, "scopeSpans", "scope_spans")))
    spans = [span for scope in scopes for span in dicts(scope.get("spans"))]
    if "attributes" in record and first(as_dict(record.get("context")) or record, "span_id", "spanId"):
        spans = [record]
    for span in spans:
        fields, events = _attributes(span), []
        for event in dicts(span.get("events")):
            if _INPUT in (details := _attributes(event)) or _OUTPUT in details:
                fields |= details
            elif label(event.get("name")).startswith("gen_ai."):
                events.append(_all_attributes(event))
        fields["start"] = first(span, "startTimeUnixNano", "start_time_unix_nano", "start_time")
        fields["end"] = first(span, "endTimeUnixNano", "end_time_unix_nano", "end_time")
        yield label(first(as_dict(span.get("context")) or span, "traceId", "trace_id")), fields | {"events": events}


def _attributes(span: Record) -> Record:
    return {key: value for key, value in _all_attributes(span).items() if key.startswith(("gen_ai.", "session.id"))}


def _all_attributes(span: Record) -> Record:
    return as_dict(span.get("attributes")) or _pairs(span.get("attributes"))


def _pairs(pairs: Any) -> Record:
    return {label(pair.get("key")): _value(as_dict(pair.get("value"))) for pair in dicts(pairs)}


def _value(typed: Record) -> Any:
    if inner := first(typed, "arrayValue", "array_value"):
        return [_value(item) for item in dicts(as_dict(inner).get("values"))]
    if inner := first(typed, "kvlistValue", "kvlist_value"):
        return _pairs(as_dict(inner).get("values"))
    return next(iter(typed.values()), None)


def _unpack(spans: list[Record]) -> list[Record]:
    """Each call to a model. Those that continue one another are joined later, as in any log of calls."""
    spans = sorted(spans, key=lambda span: label(span.get("start")))
    # The span around a whole agent run repeats the ends of its calls, so it serves only where they say nothing.
    inner = [span for span in spans if not label(span.get("gen_ai.operation.name")).startswith("invoke_")]
    calls = [call for span in inner if (call := _call(span))] or [call for span in spans if (call := _call(span))]
    if not calls and any("gen_ai.request.model" in span for span in spans):
        raise InputError("the trace has no messages. Turn on the capture of message content in your instrumentation")
    session = next(filter(None, (first(span, "gen_ai.conversation.id", "session.id") for span in spans)), None)
    return [call | {"session_id": session} for call in calls]


def _call(span: Record) -> Record | None:
    if not (messages := embedded(span.get(_INPUT)) or _numbered(span, "prompt")):
        return None
    system = embedded(span.get("gen_ai.system_instructions"))
    return {
        "system": content_of(system),
        "messages": messages,
        "tools": span.get("gen_ai.tool.definitions"),
        "response": as_list(embedded(span.get(_OUTPUT))) or _numbered(span, "completion"),
        "model": first(span, "gen_ai.response.model", "gen_ai.request.model"),
        "timestamp": span.get("end"),
    }


def _numbered(span: Record, side: str) -> list[Record]:
    messages: dict[int, Record] = {}
    calls: dict[tuple[int, str], Record] = {}
    for key, value in span.items():
        if (match := _NUMBERED.fullmatch(key)) and match[1] == side:
            message = messages.setdefault(int(match[2]), {"role": "assistant", "content": ""})
            (calls.setdefault((int(match[2]), match[3]), {}) if match[3] else message)[match[4]] = value
    for (number, _), call in calls.items():
        messages[number].setdefault("tool_calls", []).append(call)
    return [messages[number] for number in sorted(messages)]


_NOISE = ("tool.description", "tool.call.arguments", "tool.call.result", "agent.description")
FORMAT = EventLogFormat("OpenTelemetry GenAI spans", _events, _unpack, frozenset(f"gen_ai.{key}" for key in _NOISE))
