"""conversations.json from a Claude.ai data export."""

from typing import Any

from compactlab.formats.format_types import ExportFormat
from compactlab.formats.json_values import Record, as_text, dicts, keyword, label
from compactlab.formats.messages.content import placeholder
from compactlab.formats.readers.branches import active_branch


def _unpack(record: Record) -> Record:
    messages = dicts(record["chat_messages"])
    left_out: list[Any] = []
    # Older exports have no parents, and list one branch.
    if any(message.get("parent_message_uuid") for message in messages):
        nodes = {label(message.get("uuid")): message for message in messages}
        messages, left_out = active_branch(nodes, "parent_message_uuid", record.get("current_leaf_message_uuid"))
    # "text" repeats the blocks with the thinking mixed in, so it serves only where they say nothing.
    left_out += [item.get("text") for item in messages if _blocks(item)]
    said = [_message(item, record.get("model")) for item in messages]
    return {"title": record.get("name"), "messages": said, "left_out": left_out}


def _blocks(message: Record) -> list[Record]:
    return [block for block in dicts(message.get("content")) if block.get("type") != "text" or block.get("text")]


def _message(message: Record, model: object) -> Record:
    attached = {
        label(item.get("file_name")): item for item in dicts(message.get("files")) + dicts(message.get("attachments"))
    }
    files = [
        f"{placeholder('file', name)}\n{as_text(item.get('extracted_content'))}".strip()
        for name, item in attached.items()
    ]
    return {
        "role": message.get("sender"),
        "content": [*files, *(_blocks(message) or [{"text": as_text(message.get("text"))}])],
        "timestamp": message.get("created_at"),
        "model": model if message.get("sender") == "assistant" else None,
    }


def _matches(record: Record) -> bool:
    if not isinstance(messages := record.get("chat_messages"), list):
        return False
    if not messages:
        return "uuid" in record
    return any(keyword(item.get("sender")) == "human" or {"sender", "uuid"} <= item.keys() for item in dicts(messages))


FORMAT = ExportFormat("Claude.ai export", _matches, _unpack, frozenset(["summary", "settings", "project"]))
