"""DeepSeek's data export, and one chat as its web app loads it. Both split a message into typed fragments."""

from compactlab.formats.format_types import ExportFormat
from compactlab.formats.json_values import Record, as_dict, dicts, first, label
from compactlab.formats.messages.content import placeholder
from compactlab.formats.readers.branches import active_branch

_ROLES = {"REQUEST": "user", "RESPONSE": "assistant", "TEMPLATE_RESPONSE": "assistant"}
_RESEARCH = ("SEARCH", "READ_LINK", "TOOL_SEARCH", "TOOL_OPEN", "TOOL_FIND", "TIP")


def _matches(record: Record) -> bool:
    is_export = isinstance(record.get("mapping"), dict) and "inserted_at" in record
    return is_export or (isinstance(record.get("chat_session"), dict) and "chat_messages" in record)


def _unpack(record: Record) -> Record:
    session = as_dict(record.get("chat_session")) or record
    if isinstance(record.get("mapping"), dict):
        # The export names no active branch. Its ids count up, so the last one is the newest.
        in_order = sorted(record["mapping"].items(), key=lambda item: (item[0].isdigit(), len(item[0]), item[0]))
        branch, others = active_branch(dict(in_order), "parent", None)
        messages = [as_dict(node.get("message")) for node in branch]
    else:
        nodes = {label(message.get("message_id")): message for message in dicts(record["chat_messages"])}
        messages, others = active_branch(nodes, "parent_id", session.get("current_message_id"))
    research = [
        part for message in messages for part in dicts(message.get("fragments")) if part.get("type") in _RESEARCH
    ]
    return {
        "title": first(session, "title", "id"),
        "messages": [_message(message) for message in messages if message],
        "left_out": others + research,
    }


def _message(message: Record) -> Record:
    fragments = dicts(message.get("fragments"))
    said = [fragment for fragment in fragments if label(fragment.get("type")) in _ROLES]
    role = message.get("role") or (_ROLES[said[0]["type"]] if said else "assistant")
    files = [
        placeholder("file", file.get("file_name")) for at in (message, *fragments) for file in dicts(at.get("files"))
    ]
    return {
        "role": role,
        "content": [*files, *([fragment.get("content") for fragment in said] or [message.get("content")])],
        "timestamp": message.get("inserted_at"),
        "model": message.get("model") if label(role).lower() == "assistant" else None,
    }


FORMAT = ExportFormat("DeepSeek export", _matches, _unpack, frozenset(["search_results", "tips", "feedback"]))
