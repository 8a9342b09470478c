"""A file's text, a piece at a time, so that a large log is never whole in memory."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO

from compactlab.formats import limits
from compactlab.text import encoding_of

_PIECE = 1 << 18
_SAMPLE = 1 << 16
_ASCII_RUN = re.compile(rb"([\t-~]{12})[\t-~]{24,}([\t-~]{12})")
# No decoder gives a lone surrogate, so one marks where bytes were damaged.
_DAMAGE = "\udfff"
codecs.register_error("compactlab.mark", lambda error: (_DAMAGE, getattr(error, "end", 0)))


class Text:
    def __init__(self, file: IO[bytes], suffix: str, on_bytes: Callable[[int], None]) -> None:
        self._file = file
        self._on_bytes = on_bytes
        self.suffix = suffix
        self.encoding = self._encoding()
        self.damaged_lines: list[int] = []
        self.head = next(self._decoded(), (0, ""))[1]
        """Enough of the start to tell the format."""

    def pieces(self) -> Iterator[str]:
        """From the start. Every kind of line end comes as a newline."""
        line = 1
        for position, piece in self._decoded():
            if _DAMAGE in piece and len(self.damaged_lines) < limits.MAX_PROBLEMS:
                self.damaged_lines += [line + n for n, text in enumerate(piece.split("\n")) if _DAMAGE in text]
            line += piece.count("\n")
            yield piece.replace(_DAMAGE, "\ufffd")
            self._on_bytes(position)

    def lines(self) -> Iterator[str]:
        """Each with its newline."""
        unfinished: list[str] = []
        for piece in self.pieces():
            whole, newline, rest = piece.rpartition("\n")
            if newline:
                yield from (line + "\n" for line in "".join([*unfinished, whole]).split("\n"))
                unfinished = []
            unfinished.append(rest)
            limits.check_record(sum(map(len, unfinished)))
        if last := "".join(unfinished):
            yield last

    def _blocks(self) -> Iterator[bytes]:
        self._file.seek(0)
        return iter(partial(self._file.read, _PIECE), b"")

    def _encoding(self) -> str:
        # Plain ASCII says nothing, and the first Chinese of a log may come megabytes in.
        sample = b""
        for block in self._blocks():
            if not block.isascii() or b"\0" in block:
                sample += _ASCII_RUN.sub(rb"\1\2", block)
            if len(sample) > _SAMPLE:
                break
        return encoding_of(sample)

    def _decoded(self) -> Iterator[tuple[int, str]]:
        characters = codecs.getincrementaldecoder(self.encoding)("compactlab.mark")
        decoder = io.IncrementalNewlineDecoder(characters, translate=True)
        position = 0
        for block in self._blocks():
            position += len(block)
            yield position, decoder.decode(block)
        yield position, decoder.decode(b"", final=True)
