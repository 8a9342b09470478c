"""A LibreChat export as JSON. Its messages are a flat list, or are nested each in the one before."""

from compactlab.formats.format_types import ExportFormat
from compactlab.formats.json_values import Record, as_dict, dicts, first, label, unnested
from compactlab.formats.messages.content import placeholder
from compactlab.formats.readers.branches import active_branch
from compactlab.formats.readers.mixed_blocks import Block, split_blocks


def _roots(record: Record) -> list[Record]:
    return dicts(first(record, "messagesTree", "messages"))


def _matches(record: Record) -> bool:
    return "conversationId" in record and any("isCreatedByUser" in message for message in _roots(record)[:1])


def _unpack(record: Record) -> Record:
    options = as_dict(record.get("options"))
    nodes = {label(message.get("messageId")): message for message in unnested(_roots(record))}
    branch, others = active_branch(nodes, "parentMessageId", None)
    failures = [message for message in branch if message.get("error") is True]
    failures += [part for message in branch for part in dicts(message.get("content")) if part.get("type") == "error"]
    return {
        "title": first(record, "title", "conversationId"),
        "system": first(options, "promptPrefix", "system", "instructions"),
        "messages": [
            turn for message in branch if message.get("error") is not True for turn in _turns(message, options)
        ],
        "left_out": [options, *others, *failures],
    }


def _turns(message: Record, options: Record) -> list[Record]:
    base = {"role": "user" if message.get("isCreatedByUser") else "assistant", "timestamp": message.get("createdAt")}
    if base["role"] == "assistant":
        base["model"] = message.get("model") or options.get("model")
    blocks: list[Block] = [("part", placeholder("file", file.get("filename"))) for file in dicts(message.get("files"))]
    parts = [part for part in dicts(message.get("content")) if part.get("type") != "error"]
    results: list[Block] = []
    for part in parts or [{"type": "text", "text": message.get("text")}]:
        if call := as_dict(part.get("tool_call")):
            blocks.append(("call", call if "name" in call or "function" in call else call | {"name": call.get("type")}))
            output = first(call | as_dict(call.get("function")), "output")
            results.append(("result", {"tool_call_id": call.get("id"), "content": output}))
        else:  # Calls that stand side by side are one step, so their results wait for its end.
            blocks += [*results, ("part", part)]
            results = []
    return split_blocks(base, blocks + results)


FORMAT = ExportFormat("LibreChat export", _matches, _unpack, frozenset(["summary", "files", "attachments", "feedback"]))
