"""Gathers one file's records and rows into conversations."""

import json
from collections.abc import Hashable, Iterator
from itertools import chain
from typing import Any

from compactlab.errors import InputError
from compactlab.formats import limits
from compactlab.formats.columns import Columns
from compactlab.formats.format_types import Row
from compactlab.formats.grouping.call_log import CallLog
from compactlab.formats.grouping.conversation_builder import ConversationBuilder
from compactlab.formats.grouping.file_conversations import FileConversations
from compactlab.formats.grouping.request_bodies import (
    Envelope,
    conversation_id,
    holds_messages,
    message_format,
    open_envelope,
)
from compactlab.formats.grouping.temporary_storage import TemporaryStorage
from compactlab.formats.json_values import Record, as_dict, clean_all, dicts, embedded, first, label, shown
from compactlab.formats.messages.cleaning import Cleaner
from compactlab.formats.messages.timestamps import Clock
from compactlab.formats.readers import openai_chat
from compactlab.formats.readers.exchanges import exchange_turns
from compactlab.formats.registry import EXPORT_FORMATS
from compactlab.formats.results import Problem
from compactlab.formats.written_record import with_extras

_PLAIN = openai_chat.FORMAT.name


class UnknownRecordError(InputError):
    """Valid JSON that is in no known format."""


class Collector:
    """A place in the storage holds a whole conversation, or a title and then rows."""

    def __init__(self, file: str, columns: Columns, storage: TemporaryStorage) -> None:
        self.file = file
        self._cleaner = Cleaner(columns, Clock(columns), self.report)
        self._storage, self._first_place = storage, storage.places
        self._places: dict[Hashable, int] = {}
        self._calls = CallLog(storage)
        self._has_messages = False
        self._tools: dict[str, list[Record]] = {}
        self._failures_in_a_row = 0
        self._unlisted = 0
        self.problems: list[Problem] = []
        self.recognized = False
        """Whether anything was in a known format, sound or not."""

    def report(self, line: int | None, cause: str) -> None:
        if len(self.problems) < limits.MAX_PROBLEMS:
            self.problems.append(Problem(self.file, line, cause))
        else:
            self._unlisted += 1

    @property
    def hopeless(self) -> bool:
        return self._failures_in_a_row >= limits.MAX_PROBLEMS

    def add_json(self, line: int, value: Any, group: Hashable, source: str = "", place: str = "") -> None:
        """Messages that stand alone join the others of their `group` and conversation id."""
        try:
            if isinstance(value, InputError):
                raise value
            self._add_value(line, embedded(value), group, source)
        except InputError as error:
            self.recognized |= not isinstance(error, UnknownRecordError)
            self._failures_in_a_row += 1
            self.report(line, f"{place}{error}")

    def add_row(self, row: Row, source: str) -> None:
        self.recognized = True
        if not isinstance(row.content, list):
            self.add_json(row.line, row.content, 0, source)
            return
        try:
            title = row.title or row.conversation
            self._add_turns(row.line, row.content, row.conversation, source, title, row.position)
        except InputError as error:
            self.add_json(row.line, error, 0)

    def finish(self) -> FileConversations | None:
        """None if the file held no message."""
        self._cleaner.clock.check_order()
        if self._unlisted:
            self.problems.append(Problem(self.file, None, f"{self._unlisted:,} more problems are not listed"))
        places = range(self._first_place, self._storage.places)
        collected = FileConversations(self._storage, places, self._calls.superseded, self._cleaner.clock)
        return collected if self._has_messages else None

    def _add_value(self, line: int, value: Any, group: Hashable, source: str) -> None:
        if isinstance(value, list):
            self._add_list(line, value, source)
        elif not isinstance(value, dict):
            raise UnknownRecordError(f"{shown(value)} is not a conversation or a message")
        elif export := next((entry for entry in EXPORT_FORMATS if entry.matches(value)), None):
            self.recognized = True
            self._add_record(line, export.unpack(value), group, export.name)
        else:
            self._add_record(line, value, group, source)

    def _add_list(self, line: int, items: list[Any], source: str) -> None:
        if holds_messages(items) and not conversation_id(as_dict(items[0])):
            self._add_envelope(line, Envelope(items, {}), source)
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
            self._add_turns(line, entry.turns(item), key or (group,), source or entry.name, key)
        elif envelope := open_envelope(record):
            if _is_mixed(envelope.items):
                self._add_list(line, envelope.items, source)
            else:
                self._add_envelope(line, envelope, source)
        elif turns := exchange_turns(record):
            self._add_turns(line, turns, key or None, source or _PLAIN, key)
        elif inner := [value for value in record.values() if holds_records(value)]:
            for value in inner:
                self.add_json(line, value, object(), source)
        elif "messages" in record:
            raise InputError('"messages" is not a list')
        else:
            raise UnknownRecordError(f"no messages in a record with the keys {shown(list(record))}")

    def _add_turns(
        self, line: int, turns: list[Record], key: Hashable, source: str, title: str, position: int | None = None
    ) -> None:
        """With None as the key, the turns are a conversation of their own."""
        if (place := self._places.get(key)) is None:
            place = self._storage.put(label(title))
            if key is not None:
                self._places[key] = place
        row = self._cleaner.clean(turns, line)
        self._storage.put((row, position, source), place)
        self._has_messages = self._has_messages or bool(dicts(row))
        self.recognized, self._failures_in_a_row = True, 0

    def _add_envelope(self, line: int, envelope: Envelope, source: str) -> None:
        self.recognized = True
        builder = ConversationBuilder(envelope.vendor, label(first(envelope.fields, "title", "name")))
        builder.add(self._cleaner.clean(envelope.system, line))
        for number, item in enumerate(chain(_drained(envelope.items), envelope.replies), 1):
            try:
                if not (entry := message_format(item)):
                    raise InputError("it has no role" if isinstance(item, dict) else f"{shown(item)} is not an object")
                turns = entry.turns(item)
                if number > len(envelope.items):
                    turns = [turn | {k: turn.get(k) or v for k, v in envelope.reply_fields.items()} for turn in turns]
                builder.add(self._cleaner.clean(turns, line))
            except InputError as error:
                raise InputError(f"message {number}: {error}") from None
            builder.source = source or (builder.source if entry.name == _PLAIN else entry.name)
        if not builder.messages:
            raise InputError("the conversation has no messages with any content")
        conversation = with_extras(builder.finish(self._shared(envelope.tools)), envelope.fields, builder.starts[1:])
        self._failures_in_a_row, self._has_messages = 0, True
        if envelope.replies:
            previous = label(envelope.fields.get("previous_response_id"))
            self._calls.add(conversation, conversation_id(envelope.fields), envelope.response_id, previous)
        else:
            self._storage.put(conversation)

    def _shared(self, tools: list[Record]) -> list[Record]:
        """Most of a log's records repeat one list of tools, which would take more memory than their messages."""
        if not tools:
            return []
        if (key := json.dumps(tools)) not in self._tools:
            self._tools[key] = clean_all(tools)
        return list(self._tools[key])


def _drained(items: list[Any]) -> Iterator[Any]:
    """Lets go of each, so that a very long conversation is not in memory twice."""
    for index, item in enumerate(items):
        items[index] = None
        yield item


def _is_mixed(items: list[Any]) -> bool:
    """Whether the messages say that they belong to different conversations."""
    return bool(items and conversation_id(as_dict(items[0]))) and len(set(map(conversation_id, dicts(items)))) > 1


def holds_records(value: Any) -> bool:
    if isinstance(value, list):
        return holds_messages(value) or any(map(holds_records, value[:20]))
    if not isinstance(value, dict):
        return False
    is_record = any(entry.matches(value) for entry in EXPORT_FORMATS) or open_envelope(value) is not None
    return is_record or any(map(holds_records, value.values()))
