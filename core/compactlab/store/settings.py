"""Small JSON values by key."""

from typing import Any

from compactlab.store.packing import pack
from compactlab.store.table import Table


class Settings(Table):
    def get(self, key: str, default: Any = None) -> Any:
        return self._value("SELECT value FROM settings WHERE key = ?", key, default=default)

    def put(self, key: str, value: Any) -> None:
        self._change("REPLACE INTO settings VALUES (?, ?)", key, pack(value))
