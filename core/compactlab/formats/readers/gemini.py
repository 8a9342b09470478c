"""Gemini contents, from the REST API (camelCase) or an SDK (snake_case)."""

from typing import Any

from compactlab.formats.format_types import MessageFormat
from compactlab.formats.json_values import Record, as_dict, as_text, first, keyword, label
from compactlab.formats.messages.content import placeholder
from compactlab.formats.readers import openai_chat
from compactlab.formats.readers.mixed_blocks import Block, split_blocks


def _matches(item: Record) -> bool:
    return isinstance(item.get("parts"), list | dict | str)


def _turns(item: Record) -> list[Record]:
    parts = item["parts"] if isinstance(item["parts"], list) else [item["parts"]]
    base = openai_chat.turn(item) | {"role": item.get("role") or "user"}
    return split_blocks(base, (_block(part) for part in parts if not as_dict(part).get("thought")))


def _block(part: Any) -> Block:
    if not isinstance(part, dict):
        return "part", as_text(part)
    fields = {keyword(key): as_dict(value) for key, value in part.items() if value}
    if call := fields.get("functioncall"):
        return "call", call
    if result := fields.get("functionresponse"):
        content = as_text(result.get("response"))
        return "result", {"tool_call_id": result.get("id"), "name": result.get("name"), "content": content}
    if code := fields.get("executablecode"):
        return "part", f"```{label(code.get('language')).lower()}\n{as_text(code.get('code'))}\n```"
    if outcome := fields.get("codeexecutionresult"):
        return "part", f"```\n{as_text(outcome.get('output')).rstrip()}\n```"
    if media := fields.get("inlinedata") or fields.get("filedata"):
        media_type, uri = label(first(media, "mimeType", "mime_type")), first(media, "fileUri", "file_uri")
        if media_type.startswith("image/"):
            return "part", {"type": "image", "media_type": media_type, "data": media.get("data"), "url": uri}
        return "part", placeholder("file", first(media, "displayName", "display_name") or uri or media_type)
    return "part", as_text(part.get("text"))


FORMAT = MessageFormat("Gemini contents", _matches, _turns)
