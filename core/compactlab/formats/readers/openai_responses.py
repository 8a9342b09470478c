"""OpenAI Responses items."""

from compactlab.formats.format_types import MessageFormat
from compactlab.formats.json_values import Record, dicts, first, label
from compactlab.formats.readers import openai_chat

ENCRYPTED = (
    "an encrypted compaction stands here for the turns before it. "
    "Only the vendor that wrote it can read it, so no other model can see past this point."
)
_SILENT = ("reasoning", "mcp_list_tools", "mcp_approval_request", "mcp_approval_response", "compaction_trigger")
_OTHERS = (*_SILENT, "compaction", "item_reference")


def _matches(item: Record) -> bool:
    kind = item.get("type")
    if not isinstance(kind, str):
        return False
    if kind == "message":
        return any(part.get("type") in ("input_text", "output_text") for part in dicts(item.get("content")))
    return "role" not in item and (kind in _OTHERS or kind.endswith(("_call", "_output")))


def _turns(item: Record) -> list[Record]:
    kind = item["type"]
    if kind == "message":
        return [openai_chat.turn(item)]
    if kind in _SILENT:
        return [{"left_out": item}]
    if kind == "compaction":
        return [{"note": ENCRYPTED}]
    if kind == "item_reference":
        return [{"note": f"the item {label(item.get('id'))} is stored at OpenAI and is not in this log."}]
    call_id = first(item, "call_id", "callId", "id")
    output, when = first(item, "output", "outputs", "results", "error"), item.get("timestamp")
    result = {"role": "tool", "tool_call_id": call_id, "content": output, "timestamp": when}
    if kind.endswith("_output"):
        return [result]
    arguments = first(item, "arguments", "action", "operation")
    if arguments is None:
        arguments = {key: item[key] for key in ("input", "queries", "code", "revised_prompt") if key in item}
    call = {"id": call_id, "name": item.get("name") or kind.removesuffix("_call"), "arguments": arguments}
    turns = [
        {"role": "assistant", "tool_calls": [call], "continues": True, "timestamp": when, "model": item.get("model")}
    ]
    # A tool that OpenAI runs itself has no call_id, and its result is in the same item.
    if kind != "function_call" and not first(item, "call_id", "callId"):
        turns.append(result | {"content": result["content"] or item.get("status")})
    return turns


FORMAT = MessageFormat("OpenAI Responses", _matches, _turns)
