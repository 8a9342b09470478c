"""One file's conversations. They wait in the storage, and are put together as they are asked for."""

import json
from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from compactlab.engine.conversation import Conversation
from compactlab.errors import InputError
from compactlab.formats.columns import Columns
from compactlab.formats.format_types import Row
from compactlab.formats.grouping.call_log import CallLog, Sequel
from compactlab.formats.grouping.conversation_builder import ConversationBuilder
from compactlab.formats.grouping.file_problems import FileProblems
from compactlab.formats.grouping.request_bodies import Envelope, conversation_id, message_format
from compactlab.formats.grouping.temporary_storage import TemporaryStorage
from compactlab.formats.json_values import Record, as_list, clean_all, dicts, label, shown
from compactlab.formats.messages.cleaning import Clean, Cleaner, UnknownSpeakerError
from compactlab.formats.messages.roles import check_speakers
from compactlab.formats.readers import openai_chat
from compactlab.formats.written_record import first_words, with_extras

PLAIN = openai_chat.FORMAT.name


class FileConversations:
    """A place in the storage holds a whole conversation, or a title and then rows."""

    def __init__(self, columns: Columns, storage: TemporaryStorage, problems: FileProblems) -> None:
        self.cleaner = Cleaner(columns, problems.report)
        self.has_messages = False
        self.newest_first = columns.order == "newest-first"
        self._columns, self._storage, self._problems = columns, storage, problems
        self._places: list[int] = []
        self._keys: dict[Hashable, int] = {}
        self._calls = CallLog(storage)
        self._tools: dict[str, list[Record]] = {}
        self._lacks_rows = False
        self._last_row = -1, ""
        self._steps_back: set[bool] = set()

    def __len__(self) -> int:
        """At most this many, since some may prove empty."""
        return len(self._places) - len(self._calls.superseded)

    def __iter__(self) -> Iterator[Conversation]:
        for place in self._places:
            if place not in self._calls.superseded and (found := self._conversation(place)).messages:
                yield found if found.title else replace(found, title=first_words(found.messages))

    def add_row(self, row: Row, key: Hashable, source: str, record: Record | None = None) -> None:
        """With None as the key, the row is a conversation of its own. `record` is the JSON that it came from."""
        if (place := self._keys.get(key)) is None:
            self._places.append(place := self._storage.put(label(row.title or row.conversation)))
            if key is not None:
                self._keys[key] = place
        try:
            messages = self._clean(as_list(row.content), row.line, record)
        except UnknownSpeakerError:
            self._lacks_rows = True
            return
        self._storage.put((messages, row.position, source), place)
        if said := dicts(messages):
            self.has_messages = True
            self._note_direction(place, said[0].get("timestamp", ""))

    def _note_direction(self, place: int, time: str) -> None:
        last_place, last_time = self._last_row
        if place == last_place and time and last_time and time != last_time:
            self._steps_back.add(time < last_time)
        self._last_row = place, time

    def add_envelope(self, line: int, envelope: Envelope, source: str) -> None:
        builder = ConversationBuilder(source or envelope.vendor, envelope.title)
        builder.add(self.cleaner.clean(envelope.system, line))
        stranger = None
        for number, item in enumerate(chain(_drained(envelope.items), envelope.replies), 1):
            try:
                name, turns = _turns(item)
                if number > len(envelope.items):
                    turns = [turn | {k: turn.get(k) or v for k, v in envelope.reply_fields.items()} for turn in turns]
                builder.add(self._clean(turns, line, item))
                builder.source = source or (builder.source if name == PLAIN else name)
            except UnknownSpeakerError as error:  # Read on, so that one question can name every speaker.
                stranger = stranger or InputError(f"message {number}: {error}")
            except InputError as error:
                raise InputError(f"message {number}: {error}") from None
        if stranger or not builder.messages:
            raise stranger or InputError("the conversation has no messages with any content")
        conversation = with_extras(builder.finish(self._shared(envelope.tools)), envelope.fields, builder.starts[1:])
        self.has_messages = True
        if not envelope.replies:
            self._places.append(self._storage.put(conversation))
            return
        previous, before = label(envelope.fields.get("previous_response_id")), self._storage.places
        self._calls.add(conversation, conversation_id(envelope.fields), envelope.response_id, previous)
        self._places += range(before, self._storage.places)

    def check_questions(self) -> None:
        # A conversation with a hole in it would mislead. One that is left out whole is a reported bad record.
        if self._lacks_rows or not self.has_messages:
            check_speakers(self.cleaner.speakers, self._columns)
        self.cleaner.clock.check_order()

    def _clean(self, turns: list[Record], line: int, record: Record | None) -> list[Clean]:
        messages = self.cleaner.clean(turns, line)
        if record and not openai_chat.is_plain(record):
            self._problems.account(line, record, [messages, *filter(self.cleaner.leaves_out, turns)])
        return messages

    def _shared(self, tools: list[Record]) -> list[Record]:
        """Most of a log's records repeat one list of tools, which would take more memory than their messages."""
        if not tools:
            return []
        if (key := json.dumps(tools)) not in self._tools:
            self._tools[key] = clean_all(tools)
        return list(self._tools[key])

    def _conversation(self, place: int) -> Conversation:
        items = self._storage.get(place)
        opening = next(items)
        if isinstance(opening, Conversation | Sequel):
            conversation = opening.whole(self._storage) if isinstance(opening, Sequel) else opening
            self.cleaner.clock.settle(conversation.messages)
            return conversation
        builder = ConversationBuilder(PLAIN, opening)
        for row, position, source in reversed(list(items)) if self.newest_first else items:
            builder.add(row, position)
            builder.source = source if builder.source == PLAIN else builder.source
        self.cleaner.clock.settle(builder.messages)
        if not self._columns.order:
            builder.put_in_order(self._steps_back == {True})
        return builder.finish()


def _turns(item: Any) -> tuple[str, list[Record]]:
    """The name of a message's format, and its turns."""
    if entry := message_format(item):
        return entry.name, entry.turns(item)
    if not isinstance(item, dict):
        raise InputError(f"{shown(item)} is not an object")
    if item.keys() != {"note"}:
        raise InputError("it has no role")
    return PLAIN, [item]


def _drained(items: list[Any]) -> Iterator[Any]:
    """Lets go of each, so that a very long conversation is not in memory twice."""
    for index, item in enumerate(items):
        items[index] = None
        yield item
