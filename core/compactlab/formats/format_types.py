"""The four kinds of reader.

A reader only translates. What it gives is cleaned, and then compared with the file, so that text which it overlooked
is reported. To leave text out on purpose, a reader lists it under the key "left_out".
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from compactlab.errors import InputError
from compactlab.formats.columns import Columns, Table
from compactlab.formats.files.decoded_text import Text
from compactlab.formats.json_values import Record


@dataclass(frozen=True)
class MessageFormat:
    """How an API or library spells one message."""

    name: str
    matches: Callable[[Record], bool]
    turns: Callable[[Record], list[Record]]
    """Gives OpenAI-like messages, {"note": text} about this point, or {"left_out": value}."""


@dataclass(frozen=True)
class ExportFormat:
    """One JSON record that holds a whole conversation."""

    name: str
    matches: Callable[[Record], bool]
    """Whether the record has marks that only this product writes."""
    unpack: Callable[[Record], Record]
    """Gives {"messages": [...]}, and optionally "title", "system", "tools" and "left_out"."""
    noise: frozenset[str] = frozenset()
    """Keys under which this product never keeps a part of the conversation."""


@dataclass(frozen=True)
class EventLogFormat:
    """Many JSON records that make a conversation only together, such as a coding agent's log."""

    name: str
    events: Callable[[Record], Iterable[tuple[str, Record]]]
    """The events in a record, each after its session's id. With "" as the id, the session in progress goes on."""
    unpack: Callable[[list[Record]], list[Record]]
    """From one session's events to its conversations, each as `ExportFormat.unpack` gives it."""
    noise: frozenset[str] = frozenset()
    continues: Callable[[Record], bool] = lambda record: False
    """Whether a record that has no marks of its own belongs to the session in progress."""


class Row(NamedTuple):
    line: int
    content: list[Record] | Record | InputError
    """Turns, a whole JSON record, or why there is neither."""
    conversation: str = ""
    title: str = ""
    position: int | None = None
    """Within its conversation, where the file numbers its turns."""
    unused: dict[str, str] | None = None
    """The cells of the other columns, by header."""


@dataclass(frozen=True)
class TextFormat:
    """A file that is not JSON."""

    name: str
    confidence: Callable[[Text, Columns], float]
    """From 0, for not this format, to 1."""
    rows: Callable[[Text, Columns], Iterator[Row | Table]]
    """A Table comes ahead of the rows, and says how their columns were understood."""


Format = MessageFormat | ExportFormat | EventLogFormat | TextFormat
