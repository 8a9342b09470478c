"""Where what has been read waits for the end of its file, since a conversation's last row may be the file's last."""

import pickle
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from compactlab.errors import CompactlabError

HELD_BYTES = 2_000_000
"""What came of this many bytes of a file stays in memory."""


class TemporaryStorage:
    """Numbered places, each a list. With `spills` they move to a private temporary file, which has no name on disk."""

    def __init__(self, spills: bool) -> None:
        self.places = 0
        self._spills = spills
        self._held: dict[int, list[Any]] = {}
        self._held_bytes = 0
        self._file: sqlite3.Connection | None = None

    def put(self, item: Any, place: int | None = None) -> int:
        """With no place, it takes a new one."""
        if place is None:
            place, self.places = self.places, self.places + 1
        self._held.setdefault(place, []).append(item)
        return place

    def get(self, place: int) -> Iterator[Any]:
        if self._file:
            with temporary_room():
                for (items,) in self._file.execute("SELECT items FROM storage WHERE place = ? ORDER BY rowid", [place]):
                    yield from pickle.loads(items)
        yield from self._held.get(place, ())

    def take(self, place: int) -> list[Any]:
        """Gives a place's items for the last time."""
        items = list(self.get(place))
        self._held.pop(place, None)
        return items

    def note_read(self, size: int) -> None:
        self._held_bytes += size
        if not self._spills or self._held_bytes < HELD_BYTES or not self._held:
            return
        with temporary_room():
            if not self._file:
                self._file = sqlite3.connect("", check_same_thread=False)  # The app reads and saves in two jobs.
                self._file.executescript(
                    "PRAGMA journal_mode = OFF; CREATE TABLE storage (place, items);"
                    "CREATE INDEX places ON storage (place)"
                )
            rows = ((place, pickle.dumps(items, pickle.HIGHEST_PROTOCOL)) for place, items in self._held.items())
            self._file.executemany("INSERT INTO storage VALUES (?, ?)", rows)
        self._held, self._held_bytes = {}, 0

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file, self._held = None, {}


@contextmanager
def temporary_room() -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise CompactlabError(
            f"An import needs room in the temporary folder ({error}). Free space, or set TMPDIR to another folder."
        ) from None
