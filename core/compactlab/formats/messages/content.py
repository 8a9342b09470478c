"""A message's content and tool calls in OpenAI's shape, whichever vendor's parts they came in."""

from typing import Any

from compactlab.errors import InputError
from compactlab.formats.json_values import Record, as_dict, as_text, clean, dicts, embedded, first, keyword, label

_REASONING = {"thinking", "redactedthinking", "reasoning", "reasoningtext", "think", "stepstart", "tokenbudget"}
_ATTACHMENTS = ("audio", "video", "videourl", "file", "document")
_SOURCES = frozenset(["source", "image_url", "data", "base64"])


def content_of(value: Any) -> str | list[Record]:
    """A string, or parts where there is an image."""
    if isinstance(value, str):
        return clean(value)
    parts = [part for part in map(_part, value if isinstance(value, list) else [value]) if part]
    if all(isinstance(part, str) for part in parts):
        return "\n\n".join(map(str, parts))
    return [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts]


def result_of(value: Any) -> str | list[Record]:
    """A tool's own JSON is kept whole, however much it may look like parts."""
    if isinstance(value, list) and value and all(_is_result_part(as_dict(item)) for item in value):
        return content_of(value)
    return as_text(value)


def _is_result_part(part: Record) -> bool:
    kind = keyword(part.get("type"))
    if kind in ("text", "inputtext", "outputtext"):
        return "text" in part
    return kind in ("image", "inputimage", "imageurl", "document") and not _SOURCES.isdisjoint(part)


def is_reasoning(part: Record) -> bool:
    return keyword(part.get("type")) in _REASONING or part.get("thought") is True


def _part(part: Any) -> str | Record:
    if not isinstance(part, dict):
        return as_text(part)
    kind = keyword(part.get("type"))
    if is_reasoning(part):
        return ""
    if "image" in kind:
        return _image(part)
    source = as_dict(part.get("source"))
    text = first(part, "text", "refusal", "content", "value", "transcript")
    if text is None and source.get("type") == "text":
        text = source.get("data")
    if kind.endswith("text") or ((text is not None and kind) or part.keys() & {"text", "refusal"}):
        # The Assistants API puts the text one level down.
        return as_text(text.get("value", text) if isinstance(text, dict) else text)
    if not kind.endswith(_ATTACHMENTS):
        return as_text(part)
    name = first(part | as_dict(part.get("file")), "filename", "title", "name")
    return placeholder(kind.removeprefix("input").removesuffix("url"), name)


def _image(part: Record) -> str | Record:
    source = part | as_dict(part.get("source")) | as_dict(part.get("image_url"))
    url = first(source, "url", "image_url", "image")
    if data := label(first(source, "data", "base64")):
        url = f"data:{label(first(source, 'media_type', 'mime_type')) or 'image/png'};base64,{data}"
    if not isinstance(url, str) or not url.startswith(("http", "data:")):
        return placeholder("image")
    detail = {"detail": label(source["detail"])} if label(source.get("detail")) else {}
    return {"type": "image_url", "image_url": {"url": clean(url), **detail}}


def placeholder(kind: str, name: Any = None) -> str:
    """Stands for an attachment that the log does not hold, or that is neither text nor image."""
    return f"[{kind}: {label(name)}]" if label(name) else f"[{kind}]"


def tool_call(call: Any) -> Record:
    """From a nested or flat call. Its id is empty if the log gave none."""
    call = as_dict(call)
    function = as_dict(call.get("function") or call.get("custom")) or call
    if not (name := label(first(function, "name", "toolName", "tool_name"))):
        raise InputError("a tool call has no name")
    arguments = first(function, "arguments", "args", "input", "parameters")
    return {
        "id": label(first(call, "call_id", "toolCallId", "id")),
        "type": "function",
        "function": {"name": name, "arguments": as_text(arguments) or "{}"},
    }


def tool_definitions(tools: Any) -> list[Record]:
    """A vendor's built-in tools, which have no name or schema, are left out."""
    found = []
    for tool in dicts(embedded(tools)):
        for entry in dicts(first(tool, "functionDeclarations", "function_declarations")) or [tool]:
            if isinstance(entry.get("function"), dict):
                found.append({"type": "function", **entry})
            elif name := label(entry.get("name")):
                schema = first(entry, "parameters", "input_schema", "parametersJsonSchema", "parameters_json_schema")
                fields = {"name": name, "description": entry.get("description"), "parameters": schema}
                found.append({"type": "function", "function": {key: item for key, item in fields.items() if item}})
    return found
