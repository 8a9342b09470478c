"""What reading a file gives."""

from dataclasses import dataclass, field

from compactlab.engine.conversation import Conversation


@dataclass(frozen=True)
class Problem:
    """Something in a file that could not be read."""

    file: str
    line: int | None
    """Where the record starts, from 1. None for a whole file."""
    cause: str

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.file, f"line {self.line}" if self.line else ""]))
        return f"{place}: {self.cause}" if place else self.cause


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
