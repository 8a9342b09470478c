"""conversations.json from a ChatGPT data export."""

import re
from typing import Any

from compactlab.formats.format_types import ExportFormat
from compactlab.formats.json_values import Record, as_dict, as_list, as_text, dicts, embedded, first, label
from compactlab.formats.messages.content import placeholder
from compactlab.formats.readers.branches import active_branch

_UNSEEN = ("thoughts", "reasoning_recap", "user_editable_context", "model_editable_context")
# The page draws these private-use sequences as links to sources.
_CITATION = re.compile("\ue200(?:file)?cite\ue202[^\ue200\ue201]*\ue201|[\ue203\ue204\ue206]")


def _unpack(record: Record) -> Record:
    messages: list[Record] = []
    branch, others = active_branch(record["mapping"], "parent", record.get("current_node"))
    left_out: list[Any] = [*others]
    for node in branch:
        message = as_dict(node.get("message"))
        content, metadata = as_dict(message.get("content")), as_dict(message.get("metadata"))
        if (
            not content
            or metadata.get("is_visually_hidden_from_conversation")
            or content.get("content_type") in _UNSEEN
        ):
            left_out.append(content)
            continue
        author, cited = as_dict(message.get("author")), _text(content)
        if (text := _CITATION.sub("", cited)) != cited:
            left_out.append(cited)
        files = [placeholder("file", item.get("name")) for item in dicts(metadata.get("attachments"))]
        turn = {
            "role": author.get("role"),
            "content": [text] if "[image]" in text else [*files, text],
            "timestamp": message.get("create_time"),
        }
        if turn["role"] == "tool":
            if not text:
                continue
            turn |= {"name": author.get("name"), "content": text}
        elif turn["role"] == "assistant":
            turn["model"] = first(metadata, "model_slug") or record.get("default_model_slug")
            if (tool := label(message.get("recipient"))) not in ("", "all"):
                arguments = as_dict(embedded(text)) or {"input": text}
                turn |= {"content": "", "tool_calls": [{"name": tool, "arguments": arguments}]}
        messages.append(turn)
    return {"title": first(record, "title", "id"), "messages": messages, "left_out": left_out}


def _text(content: Record) -> str:
    parts = as_list(content.get("parts")) or [first(content, "text", "result", "summary", "content")]
    return "\n\n".join(filter(None, map(_part, parts)))


def _part(part: Any) -> str:
    if not isinstance(part, dict):
        return as_text(part)
    if part.get("content_type") == "image_asset_pointer":
        return placeholder("image")
    return as_text(part.get("text"))  # Speech has a transcription beside its pointer to the audio.


def _matches(record: Record) -> bool:
    nodes = as_dict(record.get("mapping")).values()
    return any("author" in as_dict(as_dict(node).get("message")) for node in nodes)


FORMAT = ExportFormat("ChatGPT export", _matches, _unpack, frozenset(["safe_urls", "moderation_results", "domain"]))
