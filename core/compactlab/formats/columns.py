"""Which column of a table holds what."""

from dataclasses import dataclass
from typing import Literal

from compactlab.errors import InputError

DateOrder = Literal["day-first", "month-first"]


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
        """The names to share between `user_names` and `assistant_names`."""
