"""Open WebUI's export of one chat or of all chats."""

import html
import re

from compactlab.formats.format_types import ExportFormat
from compactlab.formats.json_values import Record, as_dict, dicts, embedded, first
from compactlab.formats.messages.content import placeholder
from compactlab.formats.readers.branches import active_branch

# Reasoning and tool use are stored inside the reply, as the HTML that folds them away.
_DETAILS = re.compile(
    r'<details type="(reasoning|tool_calls)"((?:[^<>"]|"[^"<]*+")*+)>(?:(?!</?details).)*+</details>', re.DOTALL
)
_ATTRIBUTE = re.compile(r'\s(\w+)="([^"]*)"')


def _chat(record: Record) -> Record:
    return as_dict(embedded(record.get("chat"))) or record


def _matches(record: Record) -> bool:
    chat = _chat(record)
    return "messages" in as_dict(chat.get("history")) or ("models" in chat and "messages" in chat)


def _unpack(record: Record) -> Record:
    chat = _chat(record)
    history = as_dict(chat.get("history"))
    branch = active_branch(as_dict(history.get("messages")), "parentId", history.get("currentId"))
    return {
        "title": record.get("title") or chat.get("title"),
        "system": as_dict(chat.get("params")).get("system") or chat.get("system"),
        "messages": [turn for message in branch or dicts(chat.get("messages")) for turn in _turns(message)],
    }


def _turns(message: Record) -> list[Record]:
    base = {key: message.get(key) for key in ("role", "timestamp", "model")}
    text = message.get("content")
    if not isinstance(text, str):
        return [base | {"content": text}]
    if message.get("role") != "assistant":
        return [base | {"content": [*map(_file, dicts(message.get("files"))), text]}]
    turns, said, start = [], "", 0
    for match in _DETAILS.finditer(text):
        said, start = said + text[start : match.start()], match.end()
        call = {key: html.unescape(value) for key, value in _ATTRIBUTE.findall(match[2])}
        if match[1] == "tool_calls" and call.get("name"):
            call["arguments"] = embedded(call.get("arguments"))
            turns.append(base | {"content": said.strip(), "tool_calls": [call]})
            turns.append({"role": "tool", "tool_call_id": call.get("id"), "content": embedded(call.get("result"))})
            said = ""
    return [*turns, base | {"content": (said + text[start:]).strip() if start else text}]


def _file(file: Record) -> Record | str:
    if file.get("type") == "image":
        return {"type": "image", "url": file.get("url")}
    return placeholder("file", first(file, "name", "filename"))


FORMAT = ExportFormat("Open WebUI export", _matches, _unpack)
