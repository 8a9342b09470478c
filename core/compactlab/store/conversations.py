"""Imported conversations and recorded chats."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any

from sqlite_utils import Database

from compactlab.engine.conversation import Conversation, Probe
from compactlab.errors import InputError
from compactlab.models.calls import ChatMessage
from compactlab.store.erasing import erase
from compactlab.store.packing import now, pack, pack_messages, to_bytes
from compactlab.store.search import searchable, terms
from compactlab.store.table import Table, put_row

_ENTRY = "SELECT id, title, source, length, synthetic, recorded, revision, updated FROM conversations"
_GONE = "This conversation has been deleted."


@dataclass(frozen=True)
class Entry:
    """A conversation as a list shows it."""

    id: int
    title: str
    source: str
    length: int
    """The number of messages."""
    synthetic: bool
    recorded: bool
    """Only a recorded chat takes new messages."""
    revision: int
    """Goes up with every change, so (id, revision) can key a cache."""
    updated: datetime


@dataclass(frozen=True)
class Added:
    ids: list[int]
    duplicates: list[int]
    """For each conversation that was stored before, its id."""


class Conversations(Table):
    def add(self, conversations: Iterable[Conversation], progress: Callable[[int], None] | None = None) -> Added:
        """One transaction. `progress` gets the number done so far, and can undo the import by raising."""
        added, stamp = Added([], []), now()
        with self._write() as db:
            for done, conversation in enumerate(conversations, 1):
                digest = conversation.digest
                if twin := db.conn.execute("SELECT id FROM conversations WHERE digest = ?", [digest]).fetchone():
                    added.duplicates.append(twin[0])
                else:
                    added.ids.append(_insert(db, conversation, stamp, digest))
                if progress:
                    progress(done)
        return added

    def start_chat(self, title: str, messages: Sequence[ChatMessage] = ()) -> int:
        with self._write() as db:
            return _insert(db, Conversation(list(messages), title, "chat"), now())

    def copy(self, id: int) -> int:
        """A recorded chat that continues a conversation and leaves the original as it is."""
        with self._write() as db:
            original = self.get(id)
            return _insert(db, replace(original, title=f"{original.title} (copy)", source="chat"), now())

    def find(self, query: str = "", *, recorded: bool | None = None, limit: int = -1) -> list[int]:
        """The ids of those whose title or text holds every word of the query, newest first. A page is a slice."""
        words = [to_bytes(term) for term in terms(query)]
        conditions = ["recorded = coalesce(?, recorded)"]
        if words:
            conditions.append(f"id IN (SELECT id FROM search WHERE {' AND '.join(['instr(words, ?)'] * len(words))})")
        sql = f"SELECT id FROM conversations WHERE {' AND '.join(conditions)} ORDER BY updated DESC, id LIMIT ?"
        with self._read() as db:
            return [id for (id,) in db.execute(sql, [recorded, *words, limit])]

    def entries(self, ids: Sequence[int]) -> list[Entry]:
        """In the order given, without those that were deleted."""
        rows = self._rows(f"{_ENTRY} WHERE id IN (SELECT value FROM json_each(?))", pack(list(ids)).decode())
        found = {
            id: Entry(id, title, source, length, bool(synthetic), bool(recorded), revision, datetime.fromisoformat(at))
            for id, title, source, length, synthetic, recorded, revision, at in rows
        }
        return [found[id] for id in ids if id in found]

    def entry(self, id: int) -> Entry | None:
        return next(iter(self.entries([id])), None)

    def count(self) -> int:
        return int(self._value("SELECT count(*) FROM conversations"))

    def get(self, id: int) -> Conversation:
        rows = self._rows(
            "SELECT messages, title, source, tools, probes, notes, synthetic "
            "FROM conversations JOIN contents USING (id) WHERE id = ?",
            id,
        )
        if not rows:
            raise InputError(_GONE)
        messages, title, source, tools, probes, notes, synthetic = rows[0]
        return Conversation(messages, title, source, tools, tuple(map(_probe, probes)), tuple(notes), bool(synthetic))

    def append(self, id: int, message: ChatMessage, *, position: int | None = None) -> int:
        """Adds a message to a recorded chat and gives its index. With `position`, it is added there or not at all."""
        with self._write() as db:
            entry = self._touch(id)
            if not entry.recorded:
                raise InputError("An imported conversation stays as it is. Continue it as a copy.")
            if position not in (None, entry.length):
                raise InputError("This chat has been changed in another tab.")
            chat = self.get(id)
            chat.messages.append(message)
            self._change("UPDATE conversations SET length = length + 1, updated = ? WHERE id = ?", now(), id)
            _write_contents(db, id, chat)
            _write_words(db, id, chat.messages, entry.title)
            return entry.length

    def shorten(self, id: int, length: int, *, was: int) -> None:
        """Keeps the first `length` messages of a recorded chat, unless it no longer has `was` messages."""
        with self._write() as db:
            entry = self._touch(id)
            if not entry.recorded or entry.length != was:
                raise InputError("This chat has been changed in another tab.")
            chat = self.get(id)
            del chat.messages[length:]
            self._change("UPDATE conversations SET length = ?, updated = ? WHERE id = ?", length, now(), id)
            _write_contents(db, id, chat)
            _write_words(db, id, chat.messages, entry.title)

    def rename(self, id: int, title: str) -> None:
        title = title.strip()
        if not title:
            raise InputError("A title cannot be empty.")
        with self._write() as db:
            self._touch(id)
            self._change("UPDATE conversations SET title = ? WHERE id = ?", pack(title), id)
            _write_words(db, id, self.get(id).messages, title)

    def replace_probes(self, id: int, probes: Iterable[Probe]) -> None:
        with self._write():
            self._touch(id)
            self._change("UPDATE contents SET probes = ? WHERE id = ?", pack(list(map(asdict, probes))), id)

    def with_probes(self) -> set[int]:
        return set(self._column("SELECT id FROM contents WHERE probes != ?", pack([])))

    def note_digest(self, id: int, digest: str) -> None:
        """Call it before storing anything under a recorded chat's digest, which its next message will change."""
        self._change("INSERT OR IGNORE INTO past_digests SELECT id, ? FROM conversations WHERE id = ?", digest, id)

    def delete(self, *ids: int) -> None:
        """Their chat states, request logs, results and stored replies go with them, and their text leaves the runs."""
        listed, among = pack(ids).decode(), "IN (SELECT value FROM json_each(?))"
        with self._write():
            digests = self._column(f"SELECT digest FROM conversations WHERE digest NOT NULL AND id {among}", listed)
            digests += self._column(f"SELECT digest FROM past_digests WHERE conversation {among}", listed)
            digests += [self.get(entry.id).digest for entry in self.entries(ids) if entry.recorded]
            if self._change(f"DELETE FROM conversations WHERE id {among}", listed):
                self.erase_traces(digests, ids)
        with self._read() as db:
            # Until then the write-ahead log still holds the text.
            if not db.conn.in_transaction:
                db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def erase_traces(self, digests: Sequence[str], ids: Sequence[int] = ()) -> None:
        """For conversations that are gone. A digest that another conversation still has is left alone."""
        with self._write() as db:
            sql = "SELECT value FROM json_each(?) EXCEPT SELECT digest FROM conversations"
            erase(db, self._column(sql, pack(list(digests)).decode()), set(ids))

    def _touch(self, id: int) -> Entry:
        if not self._change("UPDATE conversations SET revision = revision + 1 WHERE id = ?", id):
            raise InputError(_GONE)
        return self.entries([id])[0]


def _insert(db: Database, conversation: Conversation, stamp: str, digest: str | None = None) -> int:
    """A recorded chat has no digest."""
    messages, title, recorded = conversation.messages, conversation.title or "Untitled", digest is None
    id = db.conn.execute(
        "INSERT INTO conversations (digest, title, source, synthetic, recorded, length, updated) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        [digest, pack(title), pack(conversation.source), conversation.synthetic, recorded, len(messages), stamp],
    ).lastrowid
    assert id is not None
    _write_contents(db, id, conversation)
    _write_words(db, id, messages, title)
    return id


def _write_contents(db: Database, id: int, conversation: Conversation) -> None:
    extras = (conversation.tools, list(map(asdict, conversation.probes)), conversation.notes)
    put_row(db, "contents", [id, *map(pack, extras)], "messages", lambda: pack_messages(conversation.messages))


def _write_words(db: Database, id: int, messages: list[ChatMessage], title: str) -> None:
    put_row(db, "search", [id], "words", lambda: searchable(messages, title))


def _probe(fields: dict[str, Any]) -> Probe:
    return replace(Probe(**fields), answers=tuple(fields["answers"]), outdated=tuple(fields["outdated"]))
