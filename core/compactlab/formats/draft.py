"""A conversation being put together. Every message of every format is made clean here."""

import sys
from array import array
from collections import deque
from collections.abc import Callable

from compactlab.engine.conversation import Conversation
from compactlab.errors import InputError
from compactlab.formats.columns import Columns
from compactlab.formats.content import content_of, result_of, tool_call
from compactlab.formats.roles import is_personal, role_of
from compactlab.formats.timestamps import Clock
from compactlab.formats.values import Record, as_list, embedded, first, label, shown
from compactlab.models.calls import ChatMessage


class Draft:
    def __init__(self, source: str, columns: Columns, clock: Clock, report: Callable[[int, str], None]) -> None:
        self._columns = columns
        self._clock = clock
        self._report = report
        self.source = source
        self.title = ""
        self.messages: list[ChatMessage] = []
        self.notes: list[str] = []
        self.starts = array("L")
        """For each row or item of the file, where its messages start."""
        self.positions: list[int | None] = []

    def add(self, turns: list[Record], line: int) -> None:
        """All or none of one row's turns. A turn is a lax OpenAI message, or a {"note": ...} about this point."""
        made = [(turn, self._message(turn) if "role" in turn else None) for turn in turns]
        self.starts.append(len(self.messages))
        for turn, message in made:
            if "role" not in turn:
                place = f"After message {len(self.messages)}" if self.messages else "At the start"
                self.notes.append(f"{place}: {turn['note']}")
            elif message:
                self._append(message, turn, line)

    def _message(self, turn: Record) -> ChatMessage | None:
        if not (role := role_of(turn["role"], self._columns)):
            raise InputError(f"the role {shown(turn['role'])} is not known" if turn["role"] else "it has no role")
        content = (result_of if role == "tool" else content_of)(turn.get("content"))
        message: ChatMessage = {"role": role, "content": content}
        if role == "tool":
            message["tool_call_id"] = label(turn.get("tool_call_id"))
        elif role == "assistant" and (calls := embedded(turn.get("tool_calls"))):
            message["tool_calls"] = [tool_call(call) for call in as_list(calls) or [calls]]
        elif isinstance(content, str) and (not content or content.isspace()):
            return None
        if name := label(turn.get("name") or (turn["role"].strip() if is_personal(turn["role"]) else None)):
            message["name"] = sys.intern(name)
        if model := label(turn.get("model")):
            message["model"] = sys.intern(model.removeprefix("models/"))
        return message

    def _append(self, message: ChatMessage, turn: Record, line: int) -> None:
        last = self.messages[-1] if self.messages else None
        if turn.get("continues") is True and last and last["role"] == "assistant" and "tool_calls" in message:
            last.setdefault("tool_calls", []).extend(message["tool_calls"])
            return
        if when := first(turn, "timestamp"):
            try:
                self._clock.stamp(message, when, line)
            except InputError as error:
                self._report(line, str(error))
        self.messages.append(message)

    def put_in_order(self) -> None:
        """Dashboards and databases export their rows newest first, or in no order at all."""
        rows = range(len(self.starts))
        ends = self.starts[1:] + array("L", [len(self.messages)])
        positions = [position for position in self.positions if position is not None]
        if len(positions) == len(rows) and len(set(positions)) > 1:
            order = sorted(reversed(rows) if _descends(positions) else rows, key=positions.__getitem__)
        else:
            times = [self.messages[self.starts[n]].get("timestamp", "") for n in rows if ends[n] > self.starts[n]]
            if not all(times) or times == sorted(times):
                return
            if not _descends(times):  # Clocks differ between servers, so the file's order is the better witness.
                self.notes.append("The timestamps are out of order. The file's order was kept.")
                return
            order = list(reversed(rows))
        self.messages = [message for n in order for message in self.messages[self.starts[n] : ends[n]]]

    def finish(self, tools: list[Record] | None = None) -> Conversation:
        _pair_tool_results(self.messages)
        return Conversation(self.messages, self.title, self.source, tools or [], notes=tuple(self.notes))


def _descends(keys: list[int] | list[str]) -> bool:
    return keys == sorted(keys, reverse=True)


def _pair_tool_results(messages: list[ChatMessage]) -> None:
    """Gives ids where the log has none. A result answers the oldest open call of its name, or else of any name."""
    waiting: dict[str, deque[str]] = {}
    answered: set[str] = set()
    for index, message in enumerate(messages):
        if "tool_calls" in message:
            if index == 0 or "tool_calls" not in messages[index - 1]:
                waiting, answered = {}, set()
            for number, call in enumerate(message["tool_calls"]):
                call["id"] = call["id"] or f"call_{index}_{number}"
                for name in (call["function"]["name"], ""):
                    waiting.setdefault(name, deque()).append(call["id"])
        elif message["role"] == "tool":
            calls = waiting.get(message.get("name", "")) or waiting.get("") or deque()
            while calls and calls[0] in answered:
                calls.popleft()
            message["tool_call_id"] = message["tool_call_id"] or (calls[0] if calls else f"call_{index}")
            answered.add(message["tool_call_id"])
