"""The three kinds of reader. Each gives turns: lax OpenAI messages, which a ConversationBuilder makes clean."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from compactlab.errors import InputError
from compactlab.formats.columns import Columns
from compactlab.formats.files.decoded_text import Text
from compactlab.formats.json_values import Record


@dataclass(frozen=True)
class MessageFormat:
    """How an API or library spells one message."""

    name: str
    matches: Callable[[Record], bool]
    turns: Callable[[Record], list[Record]]


@dataclass(frozen=True)
class ExportFormat:
    """A product's record of a whole conversation."""

    name: str
    matches: Callable[[Record], bool]
    unpack: Callable[[Record], Record]
    """To a request, such as {"title": ..., "messages": [...]}, with messages in any MessageFormat."""


class Row(NamedTuple):
    line: int
    content: list[Record] | Record | InputError
    """Turns, a whole JSON record, or why there is neither."""
    conversation: str = ""
    title: str = ""
    position: int | None = None
    """Within its conversation, where the file numbers its turns."""


@dataclass(frozen=True)
class TextFormat:
    """A file that is not JSON."""

    name: str
    confidence: Callable[[Text, Columns], float]
    """From 0, for not this format, to 1."""
    rows: Callable[[Text, Columns], Iterator[Row]]
