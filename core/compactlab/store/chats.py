"""What a recorded chat keeps beside its messages: the engine's state, and the request behind each reply."""

from typing import Any

from compactlab.store.packing import pack
from compactlab.store.table import Table

_LATEST = "FROM chat_states WHERE conversation = ? ORDER BY id DESC LIMIT 1"
MODEL_CHOICE = "chat_model"
"""The kind of result that holds the id of a chat's model."""
REMOVED_MODEL = "\0removed"


class Chats(Table):
    def count_using(self, model: str) -> int:
        """How many chats are answered by the model with this id."""
        return int(self._value("SELECT count(*) FROM results WHERE kind = ? AND value = ?", MODEL_CHOICE, pack(model)))

    def state(self, conversation: int) -> Any:
        """None before the first compaction."""
        return self._value(f"SELECT state {_LATEST}", conversation)

    def push_state(self, conversation: int, state: Any) -> None:
        """A state equal to the present one adds no step to undo."""
        with self._write():
            if pack(state) != pack(self.state(conversation)):
                self._change("INSERT INTO chat_states (conversation, state) VALUES (?, ?)", conversation, pack(state))

    def undo(self, conversation: int) -> None:
        self._change(f"DELETE FROM chat_states WHERE id = (SELECT id {_LATEST})", conversation)

    def log_request(self, conversation: int, position: int, log: Any) -> None:
        """`position` is the index that the reply has, or would have had. A retry replaces the log."""
        self._change("REPLACE INTO chat_requests VALUES (?, ?, ?)", conversation, position, pack(log))

    def forget_requests(self, conversation: int, start: int) -> None:
        """Drops the logs from the position `start` on."""
        self._change("DELETE FROM chat_requests WHERE conversation = ? AND position >= ?", conversation, start)

    def logged_positions(self, conversation: int) -> list[int]:
        return self._column("SELECT position FROM chat_requests WHERE conversation = ? ORDER BY 1", conversation)

    def request(self, conversation: int, position: int) -> Any:
        sql = "SELECT log FROM chat_requests WHERE conversation = ? AND position = ?"
        return self._value(sql, conversation, position)
