"""The lookup tool in a chat: the model may fetch back what compaction left out."""

from typing import Any

from compactlab.engine.compactor import Compactor
from compactlab.models.calls import ChatMessage, Reply

MOST_STEPS = 5
_MOST_CALLS_IN_A_STEP = 8
# The tool itself stays on offer, since Claude refuses its own earlier thinking if the list of tools changes.
_NO_MORE = "No more lookups are allowed in this turn. Answer with what you have."


def results_of(reply: Reply, compactor: Compactor, messages: list[ChatMessage], *, allowed: bool) -> list[ChatMessage]:
    """A result for each of the reply's tool calls, from the chat's `messages`. Unless `allowed`, each is a refusal."""
    return [
        {
            "role": "tool",
            "tool_call_id": call["id"],
            "content": _result(call, compactor, messages) if allowed and index < _MOST_CALLS_IN_A_STEP else _NO_MORE,
        }
        for index, call in enumerate(reply.tool_calls)
    ]


def _result(call: dict[str, Any], compactor: Compactor, messages: list[ChatMessage]) -> str:
    name = compactor.lookup_tool["function"]["name"]
    if call["function"].get("name") != name:
        return f"There is no such tool here. The only one is {name}."
    return compactor.lookup(messages, call["function"].get("arguments") or "{}")
