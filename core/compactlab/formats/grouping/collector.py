"""Hands each of one file's records and rows to its reader."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from compactlab.errors import InputError
from compactlab.formats import limits
from compactlab.formats.columns import Columns, Table
from compactlab.formats.format_types import EventLogFormat, ExportFormat, Row
from compactlab.formats.grouping.file_conversations import PLAIN, FileConversations
from compactlab.formats.grouping.file_problems import FileProblems
from compactlab.formats.grouping.request_bodies import (
    Envelope,
    conversation_id,
    holds_messages,
    message_format,
    open_envelope,
)
from compactlab.formats.grouping.temporary_storage import TemporaryStorage
from compactlab.formats.grouping.unread_text import key_kind
from compactlab.formats.json_values import TOO_DEEP, Record, as_dict, as_list, dicts, embedded, shown
from compactlab.formats.readers.exchanges import exchange_turns
from compactlab.formats.registry import formats


class UnknownRecordError(InputError):
    """Valid JSON that is in no known format."""


class Collector:
    def __init__(self, file: str, columns: Columns, storage: TemporaryStorage) -> None:
        self.problems = FileProblems(file, columns.ignored_fields)
        self.conversations = FileConversations(columns, storage, self.problems)
        self.table: Table | None = None
        self.recognized = False
        """Whether anything was in a known format, sound or not."""
        self._storage = storage
        self._sessions: dict[tuple[EventLogFormat, str], int] = {}
        self._session: tuple[EventLogFormat, str] | None = None
        self._failures_in_a_row = 0

    @property
    def hopeless(self) -> bool:
        return self._failures_in_a_row >= limits.MAX_PROBLEMS

    def add_json(self, line: int, value: Any, group: Hashable, source: str = "", place: str = "") -> None:
        """Messages that stand alone join the others of their `group` and conversation id."""
        self._attempt(line, lambda: self._add_value(line, embedded(value), group, source), place)

    def add_beside(self, line: int, fields: Any) -> None:
        """What a wrapper holds beside its list of records: perhaps more of them, but mostly a count or a cursor."""
        if isinstance(fields, InputError) or holds_records(fields):
            self.add_json(line, fields, 0)
        else:
            self._attempt(line, partial(self.problems.account, line, fields, []))

    def add_row(self, row: Row, source: str) -> None:
        self.recognized = True
        if isinstance(row.content, list):
            self._attempt(row.line, partial(self.conversations.add_row, row, row.conversation, source))
        else:
            self.add_json(row.line, row.content, 0, source)
        if row.unused and any(cell and key_kind(header) in ("", "speech") for header, cell in row.unused.items()):
            self.problems.account(row.line, row.unused, [row.content])

    def finish(self) -> None:
        """Raises AmbiguousColumnsError for what the whole file has left unclear."""
        for (reader, _), place in self._sessions.items():
            lines, events = zip(*self._storage.take(place), strict=True)
            self._attempt(lines[0], partial(self._add_session, reader, lines[0], list(events)))
        self.conversations.check_questions()

    def _attempt(self, line: int, add: Callable[[], None], place: str = "") -> None:
        before = self._failures_in_a_row
        try:
            add()
        except (InputError, RecursionError) as error:
            self.recognized |= not isinstance(error, UnknownRecordError)
            self._failures_in_a_row += 1
            self.problems.report(line, f"{place}{error if isinstance(error, InputError) else TOO_DEEP}")
        if self._failures_in_a_row == before:
            self._failures_in_a_row = 0

    def _add_value(self, line: int, value: Any, group: Hashable, source: str) -> None:
        if isinstance(value, InputError):
            raise value
        if isinstance(value, list):
            self._add_list(line, value, source)
        elif not isinstance(value, dict):
            raise UnknownRecordError(f"{shown(value)} is not a conversation or a message")
        elif export := _export_format(value):
            self.recognized = True
            request = export.unpack(value)
            self.problems.account(line, value, [*as_list(request.pop("left_out", None)), request], export.noise)
            self._add_record(line, request, group, export.name)
        elif not self._add_events(line, value):
            self._add_record(line, value, group, source)

    def _add_events(self, line: int, record: Record) -> bool:
        """Whether the record belongs to a log of events. They wait until the file has ended."""
        for reader in formats(EventLogFormat):
            if events := list(reader.events(record)):
                for session, event in events:
                    self._keep_event(line, reader, session, event)
                return True
        if self._session and self._session[0].continues(record):
            self._keep_event(line, self._session[0], "", record)
            return True
        return False

    def _keep_event(self, line: int, reader: EventLogFormat, session: str, event: Record) -> None:
        if session or not self._session or self._session[0] is not reader:
            if (reader, "") in self._sessions:  # Events that came ahead of any id belong to the first session.
                self._sessions.setdefault((reader, session), self._sessions.pop((reader, "")))
            self._session = reader, session
        self._sessions[self._session] = self._storage.put((line, event), self._sessions.get(self._session))
        self.recognized = True

    def _add_session(self, reader: EventLogFormat, line: int, events: list[Record]) -> None:
        requests = reader.unpack(events)
        left_out = [value for request in requests for value in as_list(request.pop("left_out", None))]
        self.problems.account(line, events, [*left_out, requests], reader.noise)
        for request in filter(None, requests):
            self._attempt(line, partial(self._add_record, line, request, object(), reader.name))

    def _add_list(self, line: int, items: list[Any], source: str) -> None:
        opening = as_dict(items[0]) if items else {}
        if holds_messages(items) and not conversation_id(opening) and not _is_claimed(opening):
            self.recognized = True
            self.conversations.add_envelope(line, Envelope(items, {}), source)
            return
        group = object()
        for number, item in enumerate(items, 1):
            if not self.hopeless:
                self.add_json(line, item, group, source, place=f"item {number}: ")

    def _add_record(self, line: int, record: Record, group: Hashable, source: str) -> None:
        # Some logs wrap each message, with its conversation and time outside.
        item = record | record["message"] if message_format(record.get("message")) else record
        key = conversation_id(item)
        if (entry := message_format(item)) and "messages" not in item and ("role" in item or not open_envelope(item)):
            row = Row(line, entry.turns(item), key)
            self.conversations.add_row(row, key or (group,), source or entry.name, record)
        elif envelope := open_envelope(record):
            self.recognized = True
            self.problems.account(line, record, envelope.taken)
            if _is_mixed(envelope.items):
                self._add_list(line, envelope.items, source)
            else:
                self.conversations.add_envelope(line, envelope, source)
        elif turns := exchange_turns(record):
            self.conversations.add_row(Row(line, turns, key), key or None, source or PLAIN, record)
        elif inner := [value for value in record.values() if holds_records(value)]:
            self.problems.account(line, record, inner)
            for value in inner:
                self.add_json(line, value, object(), source)
            return
        elif "messages" in record:
            raise InputError('"messages" is not a list')
        elif self._session and "type" in record:  # Tools add new kinds of event. Any text in one is reported.
            self._keep_event(line, self._session[0], "", record)
        else:
            raise UnknownRecordError(f"no messages in a record with the keys {shown(list(record))}")
        self.recognized = True


def _export_format(record: Record) -> ExportFormat | None:
    return next((entry for entry in formats(ExportFormat) if entry.matches(record)), None)


def _is_claimed(record: Record) -> bool:
    return bool(_export_format(record)) or any(list(entry.events(record)) for entry in formats(EventLogFormat))


def _is_mixed(items: list[Any]) -> bool:
    """Whether the messages say that they belong to different conversations."""
    return bool(items and conversation_id(as_dict(items[0]))) and len(set(map(conversation_id, dicts(items)))) > 1


def holds_records(value: Any) -> bool:
    if isinstance(value, list):
        return holds_messages(value) or any(map(holds_records, value[:20]))
    if not isinstance(value, dict):
        return False
    return _is_claimed(value) or open_envelope(value) is not None or any(map(holds_records, value.values()))
