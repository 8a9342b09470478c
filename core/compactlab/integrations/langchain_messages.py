"""Between LangChain's messages and OpenAI chat dicts."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any, cast

from langchain_core.messages import (
    AIMessage,
    AnyMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    convert_to_messages,
    convert_to_openai_messages,
)

from compactlab.engine.history import read_message
from compactlab.models.calls import ChatMessage


def to_openai(messages: Sequence[AnyMessage]) -> list[ChatMessage]:
    """Of a reply only the text and the tool calls are read. Its other blocks belong to one provider."""
    portable = [m.model_copy(update={"content": str(m.text)}) if isinstance(m, AIMessage) else m for m in messages]
    return convert_to_openai_messages(portable)


def from_openai(
    wire: list[ChatMessage], system: SystemMessage | None, originals: Sequence[AnyMessage]
) -> tuple[SystemMessage | None, list[AnyMessage]]:
    """The system message and the rest. An unchanged system message keeps its blocks, and so its cache marks."""
    if wire and wire[0]["role"] == "system":
        text, wire = wire[0]["content"], wire[1:]
        if system is None or read_message(to_openai([system])[0]).text != text:
            system = SystemMessage(text)
    messages = cast(list[AnyMessage], convert_to_messages(wire))
    _restore_open_turn(messages, originals)
    return system, messages


def _restore_open_turn(messages: list[AnyMessage], originals: Sequence[AnyMessage]) -> None:
    """A provider needs its reasoning blocks and signatures back until the turn ends, so those go as they came."""
    turn = list(takewhile(lambda message: not isinstance(message, HumanMessage), reversed(originals)))
    sources = (at for at, message in enumerate(turn) if isinstance(message, AIMessage) and message.tool_calls)
    for position in range(len(messages) - 1, -1, -1):
        message = messages[position]
        if isinstance(message, HumanMessage):
            return
        if not (isinstance(message, AIMessage) and message.tool_calls):
            continue
        at = next((at for at in sources if _calls(turn[at]) == _calls(message)), None)
        if at is None:
            return
        asking = cast(AIMessage, turn[at])
        # Text that the engine joined to this message stays, in a message of its own.
        joined = message.text.removesuffix(asking.text).strip()
        results = {result.tool_call_id: result for result in turn[:at] if isinstance(result, ToolMessage)}
        for offset, call in enumerate(asking.tool_calls, position + 1):
            result, sent = results[call["id"] or ""], messages[offset].content
            whole = read_message(to_openai([result])[0]).full_text == sent
            messages[offset] = result if whole else result.model_copy(update={"content": sent})
        messages[position : position + 1] = [AIMessage(joined), asking] if joined else [asking]


def _calls(message: Any) -> list[tuple[str, Any]]:
    return [(call["name"], call["args"]) for call in message.tool_calls]
