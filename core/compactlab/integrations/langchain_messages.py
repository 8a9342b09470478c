"""LangChain's messages: how the engine reads them, and how a context is made of them again."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage

from compactlab.engine.providers.dialects import REASONING
from compactlab.integrations.native import Kept, Outgoing
from compactlab.integrations.views import REASONING_BLOCKS, as_text, blocks_of, call_view, view, with_text
from compactlab.models.calls import ChatMessage
from compactlab.models.catalog import Family, model_info

_ROLES = {"ai": "assistant", "assistant": "assistant", "system": "system", "developer": "system"}
_CLASSES: dict[str, Any] = {"user": HumanMessage, "assistant": AIMessage, "system": SystemMessage}
# A reply's content repeats its tool calls under these names.
_CALL_BLOCKS = ("tool_use", "tool_call", "invalid_tool_call", "function_call", "custom_tool_call")


def read(messages: Sequence[AnyMessage]) -> Iterator[tuple[ChatMessage, AnyMessage]]:
    for message in messages:
        blocks = blocks_of(message.content)
        named: dict[str, Any] = {"name": message.name} if message.name else {}
        if isinstance(message, ToolMessage):
            records = [block if "type" in block else {"type": "text", "text": as_text(block)} for block in blocks]
            yield view("tool", records, tool_call_id=message.tool_call_id, **named), message
        elif isinstance(message, AIMessage):
            asked = (*message.tool_calls, *message.invalid_tool_calls)
            calls = [call_view(call["id"], call["name"], call["args"]) for call in asked]
            said = [block for block in blocks if block.get("type") not in _CALL_BLOCKS]
            thought = [{"type": "thinking"}] if REASONING & message.additional_kwargs.keys() else []
            yield view("assistant", [*thought, *said], calls, **named), message
        else:
            kind = "system" if isinstance(message, SystemMessage) else getattr(message, "role", message.type)
            yield view(_ROLES.get(kind, "user"), blocks, **named), message


def write(context: Iterable[Outgoing[AnyMessage]], target: Family) -> list[AnyMessage]:
    """The system prompt's messages come first. `target` is the family of the model that will read them."""
    prompt, *rest = context
    messages = [kept.original for kept in prompt.kept]
    if prompt.text:
        messages[-1:] = _joined([*messages[-1:], SystemMessage(prompt.text)])
    used: set[str | None] = set()
    renamed = False
    for outgoing in rest:
        run = [_CLASSES[outgoing.role](outgoing.text)] if outgoing.text else []
        for kept in outgoing.kept:
            message = _changed(kept, target)
            if isinstance(message, AIMessage):
                # Some servers number their calls by the length of the request, so a compaction makes ids repeat.
                ids, foreign = {call["id"] for call in message.tool_calls}, _is_foreign(message, target)
                if renamed := foreign or not used.isdisjoint(ids):
                    message = _with_ids(_portable(message) if foreign else message, outgoing.wire)
                used |= {call["id"] for call in message.tool_calls}
            elif isinstance(message, ToolMessage) and renamed:
                message = message.model_copy(update={"tool_call_id": outgoing.wire["tool_call_id"]})
            run.append(message)
        messages += _joined(run)
    return messages


def _changed(kept: Kept[AnyMessage], target: Family) -> AnyMessage:
    message = kept.original
    if kept.note:
        return _joined([HumanMessage(kept.note), HumanMessage(message.content)], "")[0]
    if kept.text is not None:
        message = message.model_copy(update={"content": with_text(message.content, kept.text, kept.attachments)})
    if not isinstance(message, AIMessage):
        return message
    # Thinking with no named author is in Claude's form, and only a turn in progress can need it elsewhere.
    unclaimed = kept.finished and not _author_name(message) and target != "anthropic"
    refused = REASONING_BLOCKS if not kept.reasoning else ("thinking", "redacted_thinking") if unclaimed else ()
    blocks = blocks_of(message.content)
    update: dict[str, Any] = {}
    if len(valid := [block for block in blocks if block.get("type") not in refused]) < len(blocks):
        update["content"] = valid or ""
    if not kept.reasoning and REASONING & (extra := message.additional_kwargs).keys():
        update["additional_kwargs"] = {key: value for key, value in extra.items() if key not in REASONING}
    return message.model_copy(update=update) if update else message


def _author_name(message: AIMessage) -> str:
    return str(message.response_metadata.get("model_name") or message.response_metadata.get("model") or "")


def _is_foreign(message: AIMessage, target: Family) -> bool:
    author = model_info(name).family if (name := _author_name(message)) else "other"
    return author != target and "other" not in (author, target)


def _portable(message: AIMessage) -> AIMessage:
    """Of another vendor's reply only the text and the calls can be sent."""
    calls, invalid = message.tool_calls, message.invalid_tool_calls
    return AIMessage(str(message.text), tool_calls=calls, invalid_tool_calls=invalid, name=message.name)


def _with_ids(message: AIMessage, wire: ChatMessage) -> AIMessage:
    """Under the call ids that the engine chose for the target."""
    calls = (*message.tool_calls, *message.invalid_tool_calls)
    new = {call["id"]: sent["id"] for call, sent in zip(calls, wire.get("tool_calls", ()), strict=False)}

    def renamed(holder: Any) -> Any:
        keys = [key for key in ("id", "call_id") if isinstance(holder, dict) and holder.get(key) in new]
        return holder | {key: new[holder[key]] for key in keys} if keys else holder

    fields = ("content", "tool_calls", "invalid_tool_calls")
    lists = {field: held for field in fields if isinstance(held := getattr(message, field), list)}
    return message.model_copy(update={field: list(map(renamed, held)) for field, held in lists.items()})


def _joined(run: list[AnyMessage], gap: str = "\n\n") -> list[AnyMessage]:
    """One message, where the target wants roles to alternate and nothing is lost by it."""
    if len(run) < 2 or len({message.name for message in run} - {None}) > 1:
        return run
    content: Any = [block for message in run for block in blocks_of(message.content)]
    if all(isinstance(message.content, str) for message in run):
        content = gap.join(block["text"] for block in content)
    elif isinstance(run[-1], AIMessage):
        return run
    return [run[-1].model_copy(update={"content": content})]
