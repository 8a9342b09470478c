"""Langfuse traces and observations, from its API, its download button or a batch export."""

import re
from collections.abc import Iterator
from typing import Any

from compactlab.errors import InputError
from compactlab.formats.format_types import EventLogFormat, ExportFormat
from compactlab.formats.json_values import Record, as_dict, as_list, as_text, dicts, embedded, first, keyword, label
from compactlab.formats.messages.roles import role_of

_LISTS = ("messages", "contents", "input", "all_messages")
_TRACE_MARKS = frozenset(["htmlPath", "bookmarked"])
_OBSERVATION_TYPE = re.compile("generation|span|event|agent|tool|chain|retriever|evaluator|embedding|guardrail")
_REPLY_KEYS = ("role", "content", "parts", "choices", "candidates", "generations", "output", "message", "tool_calls")


def _matches(record: Record) -> bool:
    """A trace, from the download button or the API."""
    trace = as_dict(record.get("trace")) or record
    if isinstance(observations := record.get("observations", trace.get("observations")), list):
        marked = any(_is_observation(item) or keyword(item.get("type")) == "generation" for item in dicts(observations))
        return marked or not _TRACE_MARKS.isdisjoint(trace) or ("sessionId" in trace and "input" in trace)
    return "input" in trace and not _TRACE_MARKS.isdisjoint(trace) and not _is_observation(record)


def _is_observation(record: Record) -> bool:
    return bool(first(record, "traceId", "trace_id")) and bool(_OBSERVATION_TYPE.fullmatch(keyword(record.get("type"))))


def observation_events(record: Record) -> Iterator[tuple[str, Record]]:
    """Langfuse 4 exports a row to an observation, with the trace's own fields repeated in each."""
    if _is_observation(record):
        yield label(first(record, "traceId", "trace_id")), record


def _unpack_observations(rows: list[Record]) -> list[Record]:
    def any_row(*keys: str) -> Any:
        return next(filter(None, (first(row, *keys) for row in rows)), None)

    root = next((row for row in rows if not first(row, "parentObservationId", "parent_observation_id")), {})
    trace = {key: root.get(key) for key in ("input", "output", "startTime", "start_time")}
    trace |= {"id": any_row("traceId", "trace_id"), "sessionId": any_row("sessionId", "session_id")}
    return [_unpack({"trace": trace | {"name": any_row("traceName", "trace_name")}, "observations": rows})]


def _unpack(record: Record) -> Record:
    trace = as_dict(record.get("trace")) or record
    observations = dicts(record.get("observations")) or dicts(trace.get("observations"))
    observations.sort(key=lambda item: label(first(item, "startTime", "start_time")))
    # A model's own input is the fullest record. Of several, the longest is the conversation and the rest are asides.
    generations = [item for item in observations if keyword(item.get("type")) == "generation"]
    for candidates in (generations, [trace], observations):
        if with_history := [(item, history) for item in candidates if (history := _history(item))]:
            step, history = max(reversed(with_history), key=lambda pair: len(pair[1]))
            break
    else:
        return _exchange(trace, generations) | {"left_out": observations}
    # The other generations are not listed here: what they say beyond this conversation is reported.
    left_out = [item for item in observations if item is not step and keyword(item.get("type")) != "generation"]
    request = as_dict(embedded(step.get("input")))
    tools = [item["content"] for item in history if _is_definition(item)]
    output = embedded(step.get("output"))
    return {
        **{key: value for key, value in request.items() if key not in _LISTS},
        "left_out": left_out,
        "title": trace.get("name"),
        "session_id": first(trace, "sessionId", "session_id"),
        "messages": [_with_calls(item) for item in history if not _is_definition(item)],
        "tools": request.get("tools") or as_dict(request.get("config")).get("tools") or tools,
        "response": _reply(output, len(history)),
        "model": first(step, "model", "providedModelName", "provided_model_name"),
        "timestamp": first(step, "endTime", "end_time", "startTime", "start_time", "timestamp"),
    }


def _history(step: Record) -> list[Record]:
    value = embedded(step.get("input"))
    if isinstance(value, dict):
        inner = embedded(first(value, *_LISTS))
        if isinstance(inner, str) and "model" in value:
            return [{"role": "user", "content": inner}]
        value = inner or [value]
    items = [as_dict(embedded(item)) for item in as_list(value)]
    return (
        items if any("role" in item or "parts" in item or {"type", "content"} <= item.keys() for item in items) else []
    )


def _reply(output: Any, asked: int) -> Any:
    if state := dicts(as_dict(output).get("messages")):  # A graph gives back the history with its new messages.
        return state[asked:] or state
    if isinstance(output, list):
        return [_with_calls(item) if isinstance(item, dict) else item for item in output]
    if isinstance(output, dict) and output.keys().isdisjoint(_REPLY_KEYS):
        return as_text(output)  # Structured output.
    return output


def _exchange(trace: Record, generations: list[Record]) -> Record:
    """A trace with no list of messages is one question and its answer, and its session is the conversation."""
    step = next((item for item in [trace, *reversed(generations)] if item.get("input")), None)
    if step is None:
        raise InputError("the trace has no input. Export it with its observations")
    return {
        "session_id": first(trace, "sessionId", "session_id", "id"),
        "question": _text(step["input"]),
        "answer": _text(step.get("output")) or " ",
        "model": generations[-1].get("model") if generations else step.get("model"),
        "timestamp": first(step, "timestamp", "startTime", "start_time"),
    }


def _text(value: Any) -> str:
    """Without the wrapping that a traced function's arguments get."""
    value = embedded(value)
    if isinstance(value, dict):
        filled = [item for item in value.values() if item]
        return _text(filled[0]) if len(filled) == 1 else as_text(value.get("content") or value)
    return _text(value[0]) if isinstance(value, list) and len(value) == 1 else as_text(value)


def _is_definition(item: Record) -> bool:
    """The LangChain integration logs each tool's schema as a tool message."""
    content = as_dict(item.get("content"))
    return (
        item.get("role") == "tool"
        and "tool_call_id" not in item
        and ("function" in content or "input_schema" in content)
    )


def _with_calls(item: Record) -> Record:
    """OpenTelemetry's flat attributes put tool calls in a message's content."""
    if item.get("tool_call_id") and not role_of(
        item.get("role")
    ):  # Some integrations give the tool's name as the role.
        return item | {"role": "tool", "name": item.get("role")}
    calls = dicts(embedded(item.get("content"))) if item.get("role") in ("tool", "assistant") else []
    if calls and all("arguments" in as_dict(call.get("function")) for call in calls):
        return {"role": "assistant", "content": "", "tool_calls": calls}
    return item


_NOISE = (
    "scores comments statusMessage status_message modelParameters model_parameters toolDefinitions tool_definitions"
)
FORMAT = ExportFormat("Langfuse trace", _matches, _unpack, frozenset(_NOISE.split()))
OBSERVATIONS = EventLogFormat("Langfuse observations", observation_events, _unpack_observations, FORMAT.noise)
