"""Gathers one file's records and rows into conversations."""

import json
from collections.abc import Hashable
from typing import Any

from compactlab.engine.conversation import Conversation
from compactlab.errors import InputError
from compactlab.formats import limits
from compactlab.formats.calls import CallLog
from compactlab.formats.columns import Columns
from compactlab.formats.draft import Draft
from compactlab.formats.envelopes import Envelope, conversation_id, holds_messages, message_format, open_envelope
from compactlab.formats.kinds import Row
from compactlab.formats.readers import openai_chat
from compactlab.formats.readers.exchanges import exchange_turns
from compactlab.formats.records import with_extras
from compactlab.formats.registry import EXPORT_FORMATS
from compactlab.formats.results import Problem
from compactlab.formats.timestamps import Clock
from compactlab.formats.values import Record, as_dict, clean_all, dicts, embedded, first, label, shown

_PLAIN = openai_chat.FORMAT.name


class UnknownRecordError(InputError):
    """Valid JSON that is in no known format."""


class Collector:
    def __init__(self, file: str, columns: Columns) -> None:
        self.file = file
        self._columns = columns
        self._clock = Clock(columns)
        self._found: list[Conversation | Draft | None] = []
        self._open: dict[Hashable, Draft] = {}
        self._calls = CallLog(self._found)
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
            self._add_turns(row.line, row.content, row.conversation, source, row.title or row.conversation)
            self._open[row.conversation].positions.append(row.position)
        except InputError as error:
            self.add_json(row.line, error, 0)

    def finish(self) -> list[Conversation]:
        self._clock.settle()
        if self._unlisted:
            self.problems.append(Problem(self.file, None, f"{self._unlisted:,} more problems are not listed"))
        for draft in self._open.values():
            if draft.messages:
                draft.put_in_order()
        finished = (item.finish() if isinstance(item, Draft) else item for item in self._found)
        return [conversation for conversation in finished if conversation and conversation.messages]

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
            self._add_turns(line, turns, key or object(), source or _PLAIN, key)
        elif inner := [value for value in record.values() if holds_records(value)]:
            for value in inner:
                self.add_json(line, value, object(), source)
        elif "messages" in record:
            raise InputError('"messages" is not a list')
        else:
            raise UnknownRecordError(f"no messages in a record with the keys {shown(list(record))}")

    def _add_turns(self, line: int, turns: list[Record], key: Hashable, source: str, title: str) -> None:
        if key not in self._open:
            self._open[key] = self._draft(source)
            self._open[key].title = label(title)
            self._found.append(self._open[key])
        draft = self._open[key]
        draft.add(turns, line)
        draft.source = source if draft.source == _PLAIN else draft.source
        self.recognized, self._failures_in_a_row = True, 0

    def _add_envelope(self, line: int, envelope: Envelope, source: str) -> None:
        self.recognized = True
        draft = self._draft(envelope.vendor)
        draft.title = label(first(envelope.fields, "title", "name"))
        draft.add(envelope.system, line)
        for number, item in enumerate([*envelope.items, *envelope.replies], 1):
            try:
                if not (entry := message_format(item)):
                    raise InputError("it has no role" if isinstance(item, dict) else f"{shown(item)} is not an object")
                turns = entry.turns(item)
                if number > len(envelope.items):
                    turns = [turn | {k: turn.get(k) or v for k, v in envelope.reply_fields.items()} for turn in turns]
                draft.add(turns, line)
            except InputError as error:
                raise InputError(f"message {number}: {error}") from None
            draft.source = source or (draft.source if entry.name == _PLAIN else entry.name)
        if not draft.messages:
            raise InputError("the conversation has no messages with any content")
        conversation = with_extras(draft.finish(self._shared(envelope.tools)), envelope.fields, draft.starts[1:])
        self._failures_in_a_row = 0
        if envelope.replies:
            previous = label(envelope.fields.get("previous_response_id"))
            self._calls.add(conversation, conversation_id(envelope.fields), envelope.response_id, previous)
        else:
            self._found.append(conversation)

    def _shared(self, tools: list[Record]) -> list[Record]:
        """Most of a log's records repeat one list of tools, which would take more memory than their messages."""
        if not tools:
            return []
        if (key := json.dumps(tools)) not in self._tools:
            self._tools[key] = clean_all(tools)
        return list(self._tools[key])

    def _draft(self, source: str) -> Draft:
        return Draft(source, self._columns, self._clock, self.report)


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
