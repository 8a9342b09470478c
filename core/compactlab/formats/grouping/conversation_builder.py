"""A conversation being put together from clean messages."""

from array import array
from collections import deque
from datetime import UTC, datetime

from compactlab.engine.conversation import Conversation
from compactlab.formats.json_values import Record
from compactlab.formats.messages.cleaning import Clean
from compactlab.models.calls import ChatMessage


class ConversationBuilder:
    def __init__(self, source: str, title: str) -> None:
        self.source = source
        self.title = title
        self.messages: list[ChatMessage] = []
        self.notes: list[str] = []
        self.starts = array("L")
        """For each row or item of the file, where its messages start."""
        self._positions: list[int] = []
        self._copied: ChatMessage | None = None

    def add(self, row: list[Clean], position: int | None = None) -> None:
        self.starts.append(len(self.messages))
        if position is not None:
            self._positions.append(position)
        for message in row:
            if isinstance(message, str):
                place = f"After message {len(self.messages)}" if self.messages else "At the start"
                self.notes.append(f"{place}: {message}")
            elif "continues" in message and self.messages and self.messages[-1]["role"] == "assistant":
                self._add_calls(message["tool_calls"])
            elif "continues" in message:
                self.messages.append({key: value for key, value in message.items() if key != "continues"})
            else:
                self.messages.append(message)

    def _add_calls(self, calls: list[Record]) -> None:
        """The rows stay as they are, since a preview and then the import each build from them."""
        if self._copied is not (last := self.messages[-1]):
            self.messages[-1] = self._copied = last | {"tool_calls": list(last.get("tool_calls", ()))}
        self.messages[-1]["tool_calls"] += calls

    def put_in_order(self, ties_run_back: bool) -> None:
        """Dashboards and databases export their rows newest first, or in no order at all.

        `ties_run_back` is what the rest of the file shows, for a conversation whose times are all the same.
        """
        rows = range(len(self.starts))
        ends = self.starts[1:] + array("L", [len(self.messages)])
        positions = self._positions
        if len(positions) == len(rows) and len(set(positions)) > 1:
            order = sorted(reversed(rows) if _descends(positions) else rows, key=positions.__getitem__)
        else:
            times = [self.messages[self.starts[n]].get("timestamp", "") for n in rows if ends[n] > self.starts[n]]
            if not all(times):
                return
            moments = list(map(_moment, times))
            if moments == sorted(moments) and not (ties_run_back and _descends(moments)):
                return
            if not _descends(moments):  # Clocks differ between servers, so the file's order is the better witness.
                self.notes.append("The timestamps are out of order. The file's order was kept.")
                return
            order = list(reversed(rows))
        self.messages = [message for n in order for message in self.messages[self.starts[n] : ends[n]]]

    def finish(self, tools: list[Record] | None = None) -> Conversation:
        _pair_tool_results(self.messages)
        return Conversation(self.messages, self.title, self.source, tools or [], notes=tuple(self.notes))


def _moment(stamp: str) -> datetime:
    """Comparable across time zones, since a log's offset changes with summer time."""
    moment = datetime.fromisoformat(stamp)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _descends(keys: list[int] | list[datetime]) -> bool:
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
