"""Every message of every format is made clean here."""

import sys
from collections.abc import Callable
from dataclasses import dataclass

from compactlab.errors import InputError
from compactlab.formats.columns import Columns
from compactlab.formats.json_values import Record, as_list, embedded, first, label, shown
from compactlab.formats.messages.content import content_of, result_of, tool_call
from compactlab.formats.messages.roles import is_personal, role_of
from compactlab.formats.messages.timestamps import Clock
from compactlab.models.calls import ChatMessage

Clean = ChatMessage | str
"""A message, or a note about its place. A message with `continues` adds its tool calls to the one before."""


@dataclass(frozen=True)
class Cleaner:
    columns: Columns
    clock: Clock
    report: Callable[[int, str], None]

    def clean(self, turns: list[Record], line: int) -> list[Clean]:
        """All or none of one row's turns. A turn is a lax OpenAI message, or a {"note": ...} about this point."""
        made = [self._message(turn) if "role" in turn else turn["note"] for turn in turns]
        for turn, message in zip(turns, made, strict=True):
            if isinstance(message, dict) and (when := first(turn, "timestamp")):
                try:
                    message["timestamp"] = self.clock.stamp(when, line)
                except InputError as error:
                    self.report(line, str(error))
        return [message for message in made if message]

    def _message(self, turn: Record) -> ChatMessage | None:
        if not (role := role_of(turn["role"], self.columns)):
            raise InputError(f"the role {shown(turn['role'])} is not known" if turn["role"] else "it has no role")
        content = (result_of if role == "tool" else content_of)(turn.get("content"))
        message: ChatMessage = {"role": role, "content": content}
        if role == "tool":
            message["tool_call_id"] = label(turn.get("tool_call_id"))
        elif role == "assistant" and (calls := embedded(turn.get("tool_calls"))):
            message["tool_calls"] = [tool_call(call) for call in as_list(calls) or [calls]]
            if turn.get("continues") is True:
                message["continues"] = True
        elif isinstance(content, str) and (not content or content.isspace()):
            return None
        if name := label(turn.get("name") or (turn["role"].strip() if is_personal(turn["role"]) else None)):
            message["name"] = sys.intern(name)
        if model := label(turn.get("model")):
            message["model"] = sys.intern(model.removeprefix("models/"))
        return message
