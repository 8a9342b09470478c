"""The three kinds of request that the proxy compacts, behind one face."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

from compactlab.engine.context import Context
from compactlab.engine.policy import Policy
from compactlab.errors import InputError
from compactlab.integrations import anthropic_messages, openai_responses
from compactlab.integrations.command import read_commands
from compactlab.integrations.native import NativeHistory
from compactlab.models.calls import ChatMessage

HISTORY_FIELDS = {
    "completion": "messages",
    "acompletion": "messages",
    "anthropic_messages": "messages",
    "aresponses": "input",
}
"""By litellm's name for a kind of call."""
_NATIVE = {"anthropic_messages": anthropic_messages, "aresponses": openai_responses}


class ChatRequest:
    def __init__(self, body: dict[str, Any]) -> None:
        self.history, self.focus = read_commands(body["messages"])
        self.had_commands = len(self.history) < len(body["messages"])

    def changes(self, context: Context, policy: Policy) -> dict[str, Any]:
        return {"messages": context.messages}


class NativeRequest:
    def __init__(self, body: dict[str, Any], api: ModuleType) -> None:
        self._body, self._api, self._native = body, api, NativeHistory[Any](api.read(body))
        self.history: Sequence[ChatMessage] = self._native.views
        self.focus, self.had_commands = self._native.focus, self._native.had_commands

    def changes(self, context: Context, policy: Policy) -> dict[str, Any]:
        if self._native.is_unchanged(context, policy):
            return {}
        return dict(self._api.write(self._body, self._native.traced(context, policy, policy.target_models)))


def read_request(call_type: str, body: dict[str, Any]) -> ChatRequest | NativeRequest | None:
    """None where the provider holds the history, or has compacted it in a form of its own."""
    if not (api := _NATIVE.get(call_type)):
        return ChatRequest(body)
    try:
        return None if api.held_elsewhere(body) else NativeRequest(body, api)
    except (AttributeError, KeyError, TypeError):
        raise InputError(f"Its `{HISTORY_FIELDS[call_type]}` does not have the shape that the API describes.") from None
