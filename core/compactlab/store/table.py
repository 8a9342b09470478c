"""What the modules of the store share."""

from collections.abc import Callable, Iterator
from typing import Any

from sqlite_utils import Database

from compactlab.store.connection import Connections
from compactlab.store.packing import unpack


class Table:
    def __init__(self, connections: Connections) -> None:
        self._read, self._write = connections.read, connections.write

    def _change(self, sql: str, *parameters: Any) -> int:
        """Runs one statement, and gives the number of rows that it changed."""
        with self._write() as db:
            return db.execute(sql, parameters).rowcount

    def _rows(self, sql: str, *parameters: Any) -> list[list[Any]]:
        """The rows of a query, with their JSON columns unpacked."""
        with self._read() as db:
            rows = db.execute(sql, parameters).fetchall()
            return [[unpack(cell) if isinstance(cell, bytes) else cell for cell in row] for row in rows]

    def _column(self, sql: str, *parameters: Any) -> list[Any]:
        return [row[0] for row in self._rows(sql, *parameters)]

    def _value(self, sql: str, *parameters: Any, default: Any = None) -> Any:
        return next(iter(self._column(sql, *parameters)), default)


def put_row(db: Database, table: str, row: list[Any], last: str, pieces: Callable[[], Iterator[bytes]]) -> None:
    """`row` starts with its id and lacks its `last` column. A long value is measured, and then written into place."""
    remaining, marks = pieces(), "?, " * len(row)
    first = next(remaining)
    if not (more := sum(map(len, remaining))):
        db.conn.execute(f"REPLACE INTO {table} VALUES ({marks}?)", [*row, first])
        return
    db.conn.execute(f"REPLACE INTO {table} VALUES ({marks}zeroblob(?))", [*row, len(first) + more])
    with db.conn.blobopen(table, last, row[0]) as blob:
        for piece in pieces():
            blob.write(piece)
