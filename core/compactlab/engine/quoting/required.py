"""The matches of the user's required fields."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from compactlab.engine.history import Message
from compactlab.engine.policy import RequiredField
from compactlab.errors import InputError

# A pattern's allowance grows with the text read so far, many times faster than a sound pattern uses it up.
_SECONDS_AT_FIRST = 0.25
_SECONDS_A_MESSAGE = 1e-4
_SECONDS_A_CHARACTER = 3e-6


class Match(NamedTuple):
    field: str
    value: str
    position: int


def find_required(messages: Sequence[Message], fields: Sequence[RequiredField]) -> list[Match]:
    """Every distinct value of each field at its last mention, in that order."""
    last: dict[tuple[str, str], Match] = {}
    for match in (match for field in fields for match in _matches(field, messages)):
        last.pop(match[:2], None)
        last[match[:2]] = match
    return list(last.values())


def _matches(field: RequiredField, messages: Sequence[Message]) -> Iterator[Match]:
    import regex

    pattern = regex.compile(field.pattern)
    deadline = time.thread_time() + _SECONDS_AT_FIRST
    for position, message in enumerate(messages):
        text = message.full_text
        deadline += _SECONDS_A_MESSAGE + _SECONDS_A_CHARACTER * len(text)
        try:
            matches = list(pattern.finditer(text, timeout=max(deadline - time.thread_time(), 0)))
        except TimeoutError:
            raise InputError(f"The pattern of the required field {field.name!r} takes too long. Simplify it.") from None
        for match in matches:
            if value := (match[1 if pattern.groups else 0] or "").strip():
                yield Match(field.name, value, position)
