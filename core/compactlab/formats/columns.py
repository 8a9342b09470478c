"""Which column of a table holds what."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from compactlab.errors import InputError
from compactlab.formats.json_values import keyword

DateOrder = Literal["day-first", "month-first"]
RowOrder = Literal["oldest-first", "newest-first"]
LEFT_OUT = "left out"
"""The side of a speaker in `ignored_names`."""


@dataclass(frozen=True)
class Columns:
    """The user's choices, each a header. What is left as None is detected, and "" says that there is no such column.

    A row to a message takes `role` and `content`. A row to an exchange takes `user` and `assistant`.
    """

    role: str | None = None
    content: str | None = None
    user: str | None = None
    assistant: str | None = None
    conversation: str | None = None
    timestamp: str | None = None
    model: str | None = None
    dates: DateOrder | None = None
    """How to read 01/02/2026."""
    user_names: tuple[str, ...] = ()
    """Speakers that are the user, where a log has its own names for roles."""
    assistant_names: tuple[str, ...] = ()
    ignored_names: tuple[str, ...] = ()
    """Speakers whose messages are left out. In a transcript, labels that are ordinary text."""
    ignored_fields: tuple[str, ...] = ()
    """Columns, JSON fields and sheets whose text is not wanted, each as its problem names it."""
    header: bool | None = None
    """Whether the table starts with a header. Without one, the columns are "Column 1", "Column 2" and so on."""
    order: RowOrder | None = None
    """Which way the rows run, where the times do not show it."""

    @cached_property
    def sides(self) -> dict[str, str]:
        """The chosen side of each speaker, by the keyword of its name."""
        chosen = ((LEFT_OUT, self.ignored_names), ("assistant", self.assistant_names), ("user", self.user_names))
        return {speaker_key(name): side for side, names in chosen for name in names}


def speaker_key(name: str) -> str:
    return keyword(name) or name.strip()


class Table(NamedTuple):
    """How a table was understood."""

    headers: tuple[str, ...]
    preview: tuple[tuple[str, ...], ...]
    """The first rows, each as long as `headers`."""
    columns: Columns


class AmbiguousColumnsError(InputError):
    """The user must choose. Read the file again with `columns=`, starting from `guess`."""

    def __init__(
        self,
        message: str,
        *,
        needs: Literal["columns", "dates", "speakers"],
        guess: Columns,
        headers: tuple[str, ...] = (),
        preview: tuple[tuple[str, ...], ...] = (),
        speakers: tuple[str, ...] = (),
    ) -> None:
        super().__init__(message)
        self.needs = needs
        self.guess = guess
        self.headers = headers
        """Empty when the file is not a table."""
        self.preview = preview
        """The first rows, each as long as `headers`."""
        self.speakers = speakers
        """The names to share between `user_names`, `assistant_names` and `ignored_names`."""
