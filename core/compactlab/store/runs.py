"""Named runs of Compare, Replay and Optimize."""

import zlib
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from compactlab.errors import InputError
from compactlab.store.packing import now, pack
from compactlab.store.table import Table

RunStatus = Literal["running", "done", "failed", "cancelled"]


@dataclass(frozen=True)
class Run:
    id: int
    kind: str
    name: str
    status: RunStatus
    """A run whose process was killed stays `running`. Its spec is enough to resume it."""
    created: datetime
    spec: Any


class Runs(Table):
    def start(self, kind: str, name: str, spec: Any) -> int:
        with self._write() as db:
            row = {"kind": kind, "name": _named(name), "status": "running", "created": now()}
            return int(db.table("runs").insert(row | {"spec": pack(spec), "result": pack(None)}).last_rowid or 0)

    def update(self, id: int, status: RunStatus, result: Any = None) -> None:
        """With no result, the earlier one stays."""
        packed = None if result is None else pack(result)
        self._change("UPDATE runs SET status = ?, result = coalesce(?, result) WHERE id = ?", status, packed, id)

    def all(self, kind: str) -> list[Run]:
        """Newest first."""
        return self._where("kind = ? ORDER BY id DESC", kind)

    def get(self, id: int) -> Run | None:
        return next(iter(self._where("id = ?", id)), None)

    def result(self, id: int) -> Any:
        return self._value("SELECT result FROM runs WHERE id = ?", id)

    def checksum(self, id: int) -> int:
        """It changes with the result, and is much quicker to read."""
        with self._read() as db:
            return sum(zlib.crc32(result) for (result,) in db.execute("SELECT result FROM runs WHERE id = ?", [id]))

    def rename(self, id: int, name: str) -> None:
        self._change("UPDATE runs SET name = ? WHERE id = ?", _named(name), id)

    def delete(self, id: int) -> None:
        self._change("DELETE FROM runs WHERE id = ?", id)

    def _where(self, condition: str, value: Any) -> list[Run]:
        rows = self._rows(f"SELECT id, kind, name, status, created, spec FROM runs WHERE {condition}", value)
        return [
            Run(id, kind, name, status, datetime.fromisoformat(at), spec) for id, kind, name, status, at, spec in rows
        ]


def _named(name: str) -> bytes:
    if not name.strip():
        raise InputError("Give the run a name.")
    return pack(name.strip())
