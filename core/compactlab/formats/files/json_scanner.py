"""JSON values one at a time, each with its line, from JSONL, one document or several in a row."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from compactlab.errors import InputError
from compactlab.formats import limits
from compactlab.formats.files.long_json import LongValue, needs_more
from compactlab.formats.json_values import DECODER, TOO_DEEP, check_depth, embedded

_WINDOW = 1 << 20
"""A value that is longer than this is entered, if it is a list, and read by its elements."""
# Commas, comments and a Markdown fence may stand between values.
GAP = re.compile(r"(?:[\s,\ufeff\0]+|(?://|#|```)[^\n]*+(?=\n)|```)*+")
_LAXITY = re.compile(r'("(?:[^"\\\n]++|\\.)*+"?|//[^\n]*+\Z)|,(?=(?:\s|//[^\n]*+)*+[}\]])|//[^\n]*+(?=\n)')
_RECORD_ON_NEXT_LINE = re.compile(r"([^\n]*+)\n++([{\[][^\n]*+)\s*+(?:[{\[]|\Z)")
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_WRAPPER = re.compile(
    rf'\{{(?:\s*+{_STRING}\s*+:\s*+(?:{_STRING}|[\w.+-]++|\{{[^{{}}]*+\}})\s*+,)*+\s*+"(\w+)"\s*:\s*\['
)


class Scanned(NamedTuple):
    line: int
    value: Any
    """An InputError where the text was not JSON."""
    array: int = 0
    """The same number for the elements of one list. 0 is the top level."""


BESIDE = -1
"""In place of a list's number, it marks the other fields of an object whose list was read by its elements."""


class Scanner:
    """`wraps(key, first_element)` says whether an object's list holds whole records."""

    def __init__(self, pieces: Iterator[str], wraps: Callable[[str, Any], bool]) -> None:
        self._pieces = pieces
        self._wraps = wraps
        self._buffer = ""
        self._at = 0
        self._line = 1
        self._indent: int | None = 0
        """Of the next value, or None if it does not start its line."""
        self._ended = False
        self._relaxed = False
        self._arrays = 0

    def __iter__(self) -> Iterator[Scanned]:
        while opening := self._peek():
            if self._indent is None:
                yield self._next(0)
            elif opening == "[" and not self._is_short_line():
                yield from self._enter(self._at + 1, wrapped=False)
            elif opening == "{" and (start := self._wrapped_list()):
                yield from self._enter(start, wrapped=True)
            else:
                yield self._next(0)

    def _enter(self, start: int, wrapped: bool) -> Iterator[Scanned]:
        if end := self._cut_line_end():
            yield Scanned(self._line, InputError("not valid JSON: it is cut off (inside a list)"))
            self._advance(end)
            return
        if wrapped:
            yield Scanned(self._line, self._buffer[self._at : start] + "]}", BESIDE)
        self._advance(start)
        yield from self._elements()
        if wrapped:
            yield from self._rest_of_wrapper()

    def _cut_line_end(self) -> int:
        """Where this line ends, if it only seems to open a list: a whole record follows, with no comma. Else 0."""
        match = _RECORD_ON_NEXT_LINE.match(self._buffer, self._at, self._at + _WINDOW)
        if not match or (self._ended and self._buffer[-64:].rstrip().endswith("\n]")):
            return 0
        try:
            DECODER.decode(match[2])
        except (ValueError, RecursionError):
            return 0
        return match.end(1)

    def _elements(self) -> Iterator[Scanned]:
        self._arrays += 1
        broken, last = False, self._line
        while (opening := self._peek()) not in ("", "]"):
            scanned = self._next(self._arrays)
            broken, last = isinstance(scanned.value, InputError), self._line
            yield scanned
        if opening:
            self._advance(self._at + 1)
        elif not broken:
            yield Scanned(last, InputError("the file ends inside a list, so it may have been cut short"))

    def _rest_of_wrapper(self) -> Iterator[Scanned]:
        if self._peek():
            self._buffer, self._at = "{" + self._buffer[self._at :], 0
            yield self._next(0)._replace(array=BESIDE)

    def _is_short_line(self) -> bool:
        """Whether the list here is one line of JSONL, whole or cut off, or a small file on one line."""
        self._fill(_WINDOW // 2)
        end = self._buffer.find("\n", self._at)
        line = self._buffer[self._at : end if end >= 0 else None].rstrip(", \t")
        if end < 0 or len(line) > _WINDOW:
            return end < 0 and self._ended and line.endswith("]")
        return line.endswith("]") or (line[-1] not in "[{}" and self._buffer[end - 1] != ",")

    def _wrapped_list(self) -> int:
        """Where the elements start, if the object here is a long or many-lined wrapper of records. Else 0."""
        self._fill(_WINDOW // 2)
        end = self._buffer.find("\n", self._at, self._at + _WINDOW // 2)
        if end >= 0 and self._buffer[self._at : end].rstrip(", \t").endswith("}"):
            return 0
        if not (match := _WRAPPER.match(self._buffer, self._at)):
            return 0
        try:
            element = DECODER.raw_decode(self._buffer, _gap_end(self._buffer, match.end()))[0]
            return match.end() if self._wraps(match[1], element) else 0
        except (ValueError, RecursionError):
            return 0

    def _next(self, array: int) -> Scanned:
        line = self._line
        try:
            value, end = self._decode()
        except (ValueError, RecursionError) as error:
            if isinstance(error, limits.LimitError):
                raise
            return Scanned(line, self._recover(error, array), array)
        try:
            brackets = self._buffer.count("{", self._at, end) + self._buffer.count("[", self._at, end)
            if brackets > limits.MAX_DEPTH or end == self._at:
                check_depth(value)
        except InputError as error:
            value = error
        self._advance(end)
        return Scanned(line, value, array)

    def _decode(self) -> tuple[Any, int]:
        """The value and its end. After a descent its text has gone from the buffer, so it ends where it starts."""
        descended = False
        while True:
            try:
                return DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                if needs_more(error) and not self._ended:
                    limits.check_record(held := len(self._buffer) - self._at)
                    if held >= _WINDOW and not descended:
                        descended = True
                        if decoded := self._descend():
                            return decoded
                    self._fill(min(2 * held, limits.MAX_RECORD_CHARACTERS) + 1)
                elif not self._relaxed and self._buffer[error.pos : error.pos + 1] in ("]", "}", "/", ","):
                    # People who edit JSON leave trailing commas and comments.
                    self._buffer, self._at = _LAXITY.sub(r"\1", self._buffer[self._at :]), 0
                    self._relaxed = True
                else:
                    raise

    def _descend(self) -> tuple[Any, int] | None:
        """None for a value that is not strict JSON. It is then read whole, to be mended or explained."""
        long_value = LongValue(self._buffer[self._at :], self._pieces)
        try:
            value, lines, self._buffer = long_value.decode()
        except (ValueError, RecursionError) as error:
            if isinstance(error, limits.LimitError):
                raise
            self._pieces = chain(long_value.taken(), self._pieces)
            return None
        self._at, self._line, self._relaxed = 0, self._line + lines, False
        return value, 0

    def _recover(self, error: Exception, array: int) -> Any:
        """Moves to the next line that is indented as the bad record was. Gives the error to report."""
        line, cause = self._line, self._explain(error)
        indent = self._indent or 0
        resume = re.compile(rf"\n[ \t]{{{indent}}}(?=[{{\[])" if array else r"\n(?=[^\s}\]])")
        if array and self._indent is None:
            resume = re.compile(r"\n(?=\{)")
        found = resume.search(self._buffer, self._at)
        printed = embedded(self._buffer[self._at : found.start() if found else None].rstrip(", \n`"))
        while not found and not self._ended:
            self._advance(max(self._at, len(self._buffer) - indent - 2))
            self._fill(_WINDOW)
            found = resume.search(self._buffer, self._at)
        skipped = self._buffer[self._at : found.start() if found else None].rstrip()
        last = self._line + skipped.count("\n")
        self._advance(found.start() if found else len(self._buffer))
        if not isinstance(printed, str):
            return printed
        if array and not found:
            return InputError(f"{cause}. Nothing after it could be read")
        return InputError(cause + (f". Lines {line} to {last} were skipped" if last > line else ""))

    def _explain(self, error: Exception) -> str:
        if isinstance(error, RecursionError):
            return TOO_DEEP
        if not isinstance(error, json.JSONDecodeError):
            return "it holds a number that is too long"
        line = self._line + self._buffer.count("\n", self._at, error.pos)
        place = f"line {line}, " if line > self._line else ""
        if error.msg.startswith("Unterminated") or self._buffer[error.pos : error.pos + 1] in ("\n", ""):
            return f"not valid JSON: it is cut off ({place}inside a value)"
        near = self._buffer[error.pos : error.pos + 20].partition("\n")[0]
        return f"not valid JSON: {error.msg.removesuffix(' at').lower()} ({place}at {near!r})"

    def _peek(self) -> str:
        """The first character of the next value, or nothing at the end."""
        while True:
            self._fill(4096)
            end = _gap_end(self._buffer, self._at)
            if (newline := self._buffer.rfind("\n", self._at, end)) >= 0:
                self._indent = end - newline - 1
            self._advance(end, keep_indent=True)
            if len(self._buffer) - end >= 2048 or self._ended:
                return self._buffer[end : end + 1]

    def _advance(self, end: int, keep_indent: bool = False) -> None:
        self._line += self._buffer.count("\n", self._at, end)
        self._at = end
        if not keep_indent:
            self._indent = None

    def _fill(self, wanted: int) -> None:
        held = len(self._buffer) - self._at
        if held >= wanted or self._ended:
            return
        parts = [self._buffer[self._at :]]
        self._buffer = ""
        for piece in self._pieces:
            parts.append(piece)
            held += len(piece)
            if held >= max(wanted, _WINDOW):
                break
        else:
            self._ended = True
        self._buffer, self._at, self._relaxed = "".join(parts), 0, False


def _gap_end(text: str, start: int) -> int:
    match = GAP.match(text, start)
    return match.end() if match else start
