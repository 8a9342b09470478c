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
    if isinstance(as_dict(chat.get("history")).get("messages"), dict):
        return True
    return "models" in chat and "messages" in chat and ("params" in chat or chat is not record)


def _unpack(record: Record) -> Record:
    chat = _chat(record)
    history = as_dict(chat.get("history"))
    branch, others = active_branch(as_dict(history.get("messages")), "parentId", history.get("currentId"))
    messages = branch or dicts(chat.get("messages"))
    # Once there is "output", the reply's "content" is empty or the same again as HTML.
    replies = [message for message in messages if message.get("role") == "assistant"]
    folded = [
        reply.get("content") for reply in replies if _has_output(reply) or "<details" in str(reply.get("content"))
    ]
    return {
        "title": record.get("title") or chat.get("title") or record.get("id"),
        "system": as_dict(chat.get("params")).get("system") or chat.get("system"),
        "messages": [turn for message in messages for turn in _turns(message)],
        "left_out": [*others, *folded, chat.get("messages") if branch else None],
    }


def _has_output(message: Record) -> bool:
    items = dicts(message.get("output"))
    return any(item.get("type") == "message" for item in items) or bool(items and not message.get("content"))


def _output_item(item: Record, base: Record) -> Record:
    """Open WebUI 0.10 keeps a reply as OpenAI Responses items."""
    if item.get("type") == "open_webui:code_interpreter":
        item = item | {"type": "code_interpreter_call"}
    role = {"role": "assistant"} if item.get("type") == "message" else {}
    shown = {key: None for key in ("files", "embeds") if key in item}
    return role | item | shown | {"timestamp": base["timestamp"], "model": base["model"]}


def _turns(message: Record) -> list[Record]:
    base = {key: message.get(key) for key in ("role", "timestamp", "model")}
    if _has_output(message):
        return [_output_item(item, base) for item in dicts(message["output"])]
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


_NOISE = "params files embeds sources statusHistory followUps annotation info lastSentence originalContent merged"
FORMAT = ExportFormat("Open WebUI export", _matches, _unpack, frozenset(_NOISE.split()))
