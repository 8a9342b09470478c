"""Connections, transactions and SQLite's failures in plain words."""

import errno
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlite_utils import Database

from compactlab.errors import CompactlabError
from compactlab.store.packing import UnreadableValueError
from compactlab.store.schema import migrations

BUSY_SECONDS = 60


class StoreError(CompactlabError):
    """The data folder or the database cannot be used."""


class Connections:
    """A pool, because Streamlit starts a thread for each rerun and closing the last connection costs a checkpoint."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._idle: list[Database] = []
        self._lent = threading.local()
        with self._explained():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # SQLite gives the WAL files the mode of this one. Closing an existing file would drop its locks.
            if not path.exists():
                os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        self._upgrade()

    @contextmanager
    def read(self) -> Iterator[Database]:
        if (db := getattr(self._lent, "db", None)) is not None:
            yield db
            return
        with self._explained():
            try:
                db = self._idle.pop()
            except IndexError:
                db = self._connect()
            self._lent.db = db
            try:
                yield db
            finally:
                self._lent.db = None
                self._idle.append(db)

    @contextmanager
    def write(self, *, flush: bool = True) -> Iterator[Database]:
        with self.read() as db:
            if db.conn.in_transaction:
                with db.atomic():
                    yield db
                return
            db.conn.execute(f"PRAGMA synchronous = {'FULL' if flush else 'NORMAL'}")
            # A deferred transaction that reads and then writes fails at once, without waiting for other writers.
            db.conn.execute("BEGIN IMMEDIATE")
            try:
                yield db
                db.conn.commit()
            finally:
                db.conn.rollback()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().conn.close()

    def _connect(self) -> Database:
        connection = sqlite3.connect(self._path, timeout=BUSY_SECONDS, check_same_thread=False)
        connection.execute("PRAGMA foreign_keys = ON")
        # Deleted text is overwritten, and does not stay readable in the file's free pages.
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute("PRAGMA journal_size_limit = 16000000")
        return Database(connection, execute_plugins=False)

    def _upgrade(self) -> None:
        with self.read() as db:
            if db.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
                self._switch_to_wal()
            with closing(sqlite3.connect(":memory:")) as empty:
                known = {migration.name for migration in migrations.pending(Database(empty, execute_plugins=False))}
            if any(migration.name not in known for migration in migrations.applied(db)):
                raise StoreError(
                    f"The database {self._path} was written by a newer release. Upgrade compactlab to open it."
                )
            if migrations.pending(db):
                with self.write():
                    migrations.apply(db)

    def _switch_to_wal(self) -> None:
        # This pragma does not wait for a lock as other statements do.
        deadline = time.monotonic() + BUSY_SECONDS
        with closing(sqlite3.connect(self._path)) as connection:
            while True:
                try:
                    connection.execute("PRAGMA journal_mode = WAL")
                    return
                except sqlite3.OperationalError as error:
                    if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                    time.sleep(0.01)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, UnreadableValueError) as error:
            raise StoreError(_explain(error, self._path)) from error


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _explain(error: Exception, path: Path) -> str:
    code, elsewhere = _code(error), "or set COMPACTLAB_HOME to another folder"
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or isinstance(error, UnreadableValueError):
        return f"The database {path} is damaged. Restore it from a backup, or move it away and restart to begin afresh."
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR) or getattr(error, "errno", None) == errno.ENOSPC:
        return f"The disk that holds {path.parent} is full or failing. Nothing was changed. Free space, {elsewhere}."
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return f"An import or another program keeps the database {path} locked. Nothing was changed. Try again later."
    if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM) or isinstance(error, OSError):
        cause = getattr(error, "strerror", None) or error
        return f"Cannot write to the data folder {path.parent} ({cause}). Make it writable, {elsewhere}."
    return f"The database {path} reported: {error}. Nothing was changed."
