"""Every message of every format is made clean here."""

import sys
from collections import Counter
from collections.abc import Callable

from compactlab.errors import InputError
from compactlab.formats.columns import LEFT_OUT, Columns
from compactlab.formats.json_values import Record, as_list, embedded, first, label, shown
from compactlab.formats.messages.content import content_of, result_of, tool_call
from compactlab.formats.messages.roles import is_personal, role_of
from compactlab.formats.messages.timestamps import Clock
from compactlab.models.calls import ChatMessage

Clean = ChatMessage | str
"""A message, or a note about its place. A message with `continues` adds its tool calls to the one before."""


class UnknownSpeakerError(InputError):
    """Only the user can say which side this speaker is on."""


class Cleaner:
    def __init__(self, columns: Columns, report: Callable[[int, str], None]) -> None:
        self.columns, self.report = columns, report
        self.clock = Clock(columns)
        self.speakers: Counter[str] = Counter()
        """How many messages each has, by the name that the file gives."""

    def leaves_out(self, turn: Record) -> bool:
        """Whether the reader or the user has chosen to do without it."""
        return "left_out" in turn or role_of(turn.get("role"), self.columns) == LEFT_OUT

    def clean(self, turns: list[Record], line: int) -> list[Clean]:
        """All or none of one row's turns. A turn is a lax OpenAI message, or a {"note": ...} about this point."""
        made = [self._message(turn) if "role" in turn else label(turn.get("note")) for turn in turns]
        for turn, message in zip(turns, made, strict=True):
            if isinstance(message, dict) and (when := first(turn, "timestamp")):
                try:
                    message["timestamp"] = self.clock.stamp(when, line)
                except InputError as error:
                    self.report(line, str(error))
        return [message for message in made if message]

    def _message(self, turn: Record) -> ChatMessage | None:
        role, speaker = role_of(turn["role"], self.columns), label(turn["role"]).strip()
        if not speaker:
            raise InputError("it has no role")
        if turn.get("content") or turn.get("tool_calls"):
            self.speakers[speaker] += 1
        elif not role:
            return None
        if not role:
            raise UnknownSpeakerError(f"the role {shown(speaker)} is not known. Say which side that speaker is on")
        if role == LEFT_OUT:
            return None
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
        if name := label(turn.get("name") or (speaker if is_personal(speaker) else None)):
            message["name"] = sys.intern(name)
        if model := label(turn.get("model")):
            message["model"] = sys.intern(model.removeprefix("models/"))
        return message
