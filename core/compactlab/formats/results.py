"""What reading a file gives."""

from dataclasses import dataclass, field

from compactlab.engine.conversation import Conversation
from compactlab.formats.columns import Table


@dataclass(frozen=True)
class Problem:
    """Something in a file that could not be read."""

    file: str
    line: int | None
    """Where the record starts, from 1. None for a whole file."""
    cause: str
    field: str = ""
    """The column or JSON field whose text was not imported. `Columns.ignored_fields` accepts the loss."""

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.file, f"line {self.line}" if self.line else ""]))
        return f"{place}: {self.cause}" if place else self.cause


@dataclass
class Layout:
    """How a file was understood."""

    table: Table | None = None
    """Its first table, if it has one."""
    speakers: dict[str, str] = field(default_factory=dict)
    """The role that each speaker was given, or "" for none, with the most frequent speaker first."""
    has_unclear_dates: bool = False
    """Whether it has dates such as 01/02/2026."""


@dataclass
class Imported:
    conversations: list[Conversation] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    @property
    def formats(self) -> list[str]:
        """The names of the formats that were found, in order."""
        return list(dict.fromkeys(conversation.source for conversation in self.conversations))


class SkippedRecordWarning(UserWarning):
    """`load` gives one for each problem."""
