"""Results that cost a model call, such as summaries and answers, as JSON by kind and key."""

from typing import Any

from compactlab.store.packing import pack
from compactlab.store.table import Table


class Results(Table):
    def get(self, kind: str, key: str) -> Any:
        return self._value("SELECT value FROM results WHERE kind = ? AND key = ?", kind, pack(key))

    def put(self, kind: str, key: str, value: Any, *, conversation: int | None = None) -> None:
        """A result that names its conversation is deleted with it, and not stored if that is gone already."""
        self._change(
            "REPLACE INTO results SELECT ?, ?, ?, ? WHERE ? IS NULL OR ? IN (SELECT id FROM conversations)",
            *(kind, pack(key), conversation, pack(value)),
            *(conversation, conversation),
        )

    def latest(self, kind: str, conversation: int, limit: int = 1) -> list[Any]:
        """A conversation's results of one kind, newest first."""
        sql = "SELECT value FROM results WHERE kind = ? AND conversation = ? ORDER BY rowid DESC LIMIT ?"
        return self._column(sql, kind, conversation, limit)

    def delete(self, kind: str, key: str) -> None:
        self._change("DELETE FROM results WHERE kind = ? AND key = ?", kind, pack(key))
