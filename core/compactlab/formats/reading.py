"""From a file to conversations."""

import io
import os
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import IO, Any, Self

from compactlab.engine.conversation import Conversation
from compactlab.errors import InputError
from compactlab.formats import limits
from compactlab.formats.columns import AmbiguousColumnsError, Columns
from compactlab.formats.files.archives import UNPACKING_ERRORS, Member, members
from compactlab.formats.files.decoded_text import Text
from compactlab.formats.files.json_scanner import GAP, Scanner
from compactlab.formats.grouping.collector import Collector, holds_records
from compactlab.formats.grouping.file_conversations import FileConversations
from compactlab.formats.grouping.request_bodies import message_format
from compactlab.formats.grouping.temporary_storage import TemporaryStorage
from compactlab.formats.json_values import clean
from compactlab.formats.registry import FORMAT_NAMES, TEXT_FORMATS
from compactlab.formats.results import Imported, Problem, SkippedRecordWarning

Source = str | os.PathLike[str] | bytes | IO[bytes]

_JSON_START = re.compile(GAP.pattern + r"""(\{\s*(["'}]|//)|\[\s*([\[\]{"]|//|$))""")
_JSON_LINE = re.compile(r'^\[?\{\s*"', re.MULTILINE)
_KNOWN = f"The known formats are {', '.join(FORMAT_NAMES)}."


def load(path: str | os.PathLike[str], *, columns: Columns | None = None) -> list[Conversation]:
    """The conversations in a file. Each record that cannot be read gives a SkippedRecordWarning."""
    imported = read(path, columns=columns)
    for problem in imported.problems:
        warnings.warn(str(problem), SkippedRecordWarning, stacklevel=2)
    return imported.conversations


def read(
    source: Source, name: str = "", *, columns: Columns | None = None, progress: Callable[[float], None] | None = None
) -> Imported:
    """The conversations in a file, and its problems. Raises InputError when nothing loads.

    A `str` is a path, so pass pasted text as bytes. `progress` is called with the share that has been read, up to 1.
    """
    batch = Batch(spills=False)
    batch.read(source, name, columns=columns, progress=progress)
    return Imported(list(batch), batch.problems)


class Batch:
    """Reads files, and then gives their conversations once, one at a time. Memory stays level meanwhile."""

    def __init__(self, *, spills: bool = True) -> None:
        self.problems: list[Problem] = []
        self.formats: dict[str, int] = {}
        """How many conversations it has given from each."""
        self._storage = TemporaryStorage(spills)
        self._found: list[FileConversations] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._storage.close()

    def __len__(self) -> int:
        return sum(map(len, self._found))

    def __iter__(self) -> Iterator[Conversation]:
        for collected in self._found:
            for conversation in collected:
                self.formats[conversation.source] = self.formats.get(conversation.source, 0) + 1
                yield conversation

    def read(
        self,
        source: Source,
        name: str = "",
        *,
        columns: Columns | None = None,
        progress: Callable[[float], None] | None = None,
    ) -> None:
        """As the function `read`. A file that raises adds nothing."""
        name = clean(name or (Path(source).name if isinstance(source, str | os.PathLike) else ""))
        found: list[FileConversations] = []
        problems: list[Problem] = []
        with ExitStack() as stack:
            try:
                files = members(_open(source, stack))
            except (InputError, *UNPACKING_ERRORS) as error:
                raise InputError(str(Problem(name, None, _cause(error)))) from None
            meter = _Meter(sum(member.size for member in files), progress, self._storage)
            for member in files:
                path = "/".join(filter(None, [name, member.path]))
                collected, faults = _read_member(member, path, columns or Columns(), meter, self._storage)
                found += [collected] if collected else []
                problems += faults if collected or not member.incidental else []
                meter.done += member.size
        if not found:
            problems = problems or [Problem(name, None, f"it holds no conversations. {_KNOWN}")]
            more = f"\nand {len(problems) - 5:,} more problems" if len(problems) > 5 else ""
            raise InputError("\n".join(map(str, problems[:5])) + more)
        self._found += found
        self.problems += problems
        if progress:
            progress(1.0)


class _Meter:
    """Tells the storage of every byte, and `progress` of each hundredth, since a report may repaint a page."""

    def __init__(self, total: int, progress: Callable[[float], None] | None, storage: TemporaryStorage) -> None:
        self._total = max(total, 1)
        self._progress, self._storage = progress, storage
        self._shown = self._reached = self.done = 0

    def __call__(self, position: int) -> None:
        self._storage.note_read(self.done + position - self._reached)
        self._reached = self.done + position
        percent = 100 * self._reached // self._total
        if self._progress and self._shown < percent < 100:
            self._shown = percent
            self._progress(percent / 100)


def _open(source: Source, stack: ExitStack) -> IO[bytes]:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    file = (
        stack.enter_context(Path(source).expanduser().open("rb")) if isinstance(source, str | os.PathLike) else source
    )
    if file.seekable():
        return file
    piped = io.BytesIO()
    while piped.tell() <= limits.MAX_BYTES and piped.write(file.read(limits.MEGABYTE)):
        pass
    return piped


def _cause(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"it cannot be read: {error.strerror.lower()}"
    return f"the archive is damaged: {error}"


def _read_member(
    member: Member, name: str, columns: Columns, meter: _Meter, storage: TemporaryStorage
) -> tuple[FileConversations | None, list[Problem]]:
    collector = Collector(name, columns, storage)
    try:
        text = Text(member.open(), PurePosixPath(name.lower().removesuffix(".gz")).suffix, meter)
        _collect(text, columns, collector)
        collected = collector.finish()
    except AmbiguousColumnsError as error:
        if member.incidental:
            return None, []
        error.args = (str(Problem(name, None, str(error))),)
        raise
    except (InputError, *UNPACKING_ERRORS) as error:
        return None, [Problem(name, None, _cause(error))]
    if not collected and not collector.recognized:
        detail = f" ({collector.problems[0].cause})" if collector.problems else ""
        return None, [Problem(name, None, f"its format is not known{detail}. {_KNOWN}")]
    damage = f"it has bytes that are not {text.encoding.upper()}, which are shown as \ufffd"
    problems = [Problem(name, line, damage) for line in dict.fromkeys(text.damaged_lines)] + collector.problems
    return collected, problems if collected or problems else [Problem(name, None, "it holds no messages")]


def _collect(text: Text, columns: Columns, collector: Collector) -> None:
    if not text.head:
        raise InputError("the file is empty")
    reader = None
    if not _JSON_START.match(text.head):
        confidence, reader = max(((each.confidence(text, columns), each) for each in TEXT_FORMATS), key=lambda x: x[0])
        # JSONL that was cut by `tail` or by rotation starts in the middle of a line.
        if confidence < 0.5 and (_JSON_LINE.search(text.head) or text.suffix in (".json", ".jsonl")):
            reader = None
        elif not confidence:
            return
    if reader:
        for row in reader.rows(text, columns):
            collector.add_row(row, reader.name)
            if _gave_up(collector, row.line):
                break
        return
    for line, value, array in Scanner(text.pieces(), _wraps):
        collector.add_json(line, value, array)
        if _gave_up(collector, line):
            break


def _gave_up(collector: Collector, line: int) -> bool:
    if collector.hopeless:
        cause = f"reading stopped after {limits.MAX_PROBLEMS:,} bad records in a row"
        collector.problems.append(Problem(collector.file, line, cause))
    return collector.hopeless


def _wraps(key: str, element: Any) -> bool:
    return (
        key not in ("observations", "messages")
        and not message_format(element)
        and isinstance(element, dict)
        and holds_records(element)
    )
