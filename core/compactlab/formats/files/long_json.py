"""One very long JSON value, decoded member by member, so that its text is never whole in memory."""

import json
import re
import sys
import zlib
from collections.abc import Iterator
from typing import Any

from compactlab.formats import limits
from compactlab.formats.json_values import DECODER

_WINDOW = 1 << 20
_SPACE = re.compile(r"[ \t\n\r]*")
# Each call of a decoder would make its own copy of "role" and "content".
_DECODER = json.JSONDecoder(
    parse_constant=DECODER.parse_constant,
    object_pairs_hook=lambda pairs: {sys.intern(key): value for key, value in pairs},
)


def needs_more(error: json.JSONDecodeError) -> bool:
    """Whether the text may only have ended too soon."""
    return error.msg.startswith("Unterminated") or error.pos > len(error.doc) - 64


class LongValue:
    """The value begins `start` and goes on in `pieces`."""

    def __init__(self, start: str, pieces: Iterator[str]) -> None:
        self._buffer, self._at, self._pieces = start, 0, pieces
        self._taken: list[bytes] = []
        self._passed = self._lines = 0

    def decode(self) -> tuple[Any, int, str]:
        """The value, the number of line ends in it, and the text that was taken beyond it."""
        value = self._value()
        self._drop_passed()
        return value, self._lines, self._buffer

    def taken(self) -> Iterator[str]:
        """The pieces again, for a value that turned out not to be strict JSON."""
        return (zlib.decompress(piece).decode() for piece in self._taken)

    def _value(self) -> Any:
        opening = self._peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                if opening in ("[", "{") and len(self._buffer) - self._at >= _WINDOW:
                    return list(self._members("]")) if opening == "[" else dict(self._members("}"))
                if not needs_more(error) or not self._more():
                    raise
            else:
                # A number may go on in the next piece.
                if end < len(self._buffer) - 64 or not self._more():
                    self._at = end
                    return value

    def _members(self, closing: str) -> Iterator[Any]:
        self._at += 1
        while True:
            member = self._value()
            if closing == "}" and not (isinstance(member, str) and self._take() == ":"):
                raise ValueError
            yield (member, self._value()) if closing == "}" else member
            if (mark := self._take()) == closing:
                return
            if mark != ",":
                raise ValueError

    def _take(self) -> str:
        mark = self._peek()
        self._at += 1
        return mark

    def _peek(self) -> str:
        while True:
            self._at = space.end() if (space := _SPACE.match(self._buffer, self._at)) else self._at
            if self._at < len(self._buffer) or not self._more():
                return self._buffer[self._at : self._at + 1]

    def _more(self) -> bool:
        """Doubles what is held. At the end of the file it changes nothing."""
        parts, wanted = [], max(len(self._buffer) - self._at, _WINDOW)
        limits.check_record(self._passed + len(self._buffer) - _WINDOW)
        while wanted > 0 and (piece := next(self._pieces, None)) is not None:
            self._taken.append(zlib.compress(piece.encode(), 1))
            parts.append(piece)
            wanted -= len(piece)
        if parts:
            self._drop_passed()
            self._buffer = "".join([self._buffer, *parts])
        return bool(parts)

    def _drop_passed(self) -> None:
        self._lines += self._buffer.count("\n", 0, self._at)
        self._passed += self._at
        self._buffer, self._at = self._buffer[self._at :], 0
