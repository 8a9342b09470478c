"""From a file to conversations."""

import io
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Self

from compactlab.engine.conversation import Conversation
from compactlab.errors import InputError
from compactlab.formats import limits
from compactlab.formats.columns import Columns
from compactlab.formats.files.archives import UNPACKING_ERRORS, members
from compactlab.formats.grouping.file_conversations import FileConversations
from compactlab.formats.grouping.temporary_storage import TemporaryStorage
from compactlab.formats.json_values import clean
from compactlab.formats.results import Imported, Layout, Problem, SkippedRecordWarning
from compactlab.formats.single_file import cause_of, combine, read_member

Source = str | os.PathLike[str] | bytes | IO[bytes]


def load(path: str | os.PathLike[str], *, columns: Columns | None = None) -> list[Conversation]:
    """The conversations in the file at `path`, in any format that compactlab knows.

    Each record or field that cannot be read gives a SkippedRecordWarning. Where the columns, speakers or dates are
    unclear it raises AmbiguousColumnsError, and `columns` holds your answer.
    """
    imported = read(path, columns=columns)
    for problem in imported.problems:
        warnings.warn(str(problem), SkippedRecordWarning, stacklevel=2)
    return imported.conversations


def read(
    source: Source, name: str = "", *, columns: Columns | None = None, progress: Callable[[float], None] | None = None
) -> Imported:
    """The conversations in a file, and its problems. Raises InputError when nothing loads.

    `source` is a path, bytes or a binary file, so pass pasted text as bytes. `name` stands for it in problems.
    `columns` is as for `load`. `progress` is called with the share that has been read, up to 1.
    """
    batch = Batch(spills=False)
    batch.read(source, name, columns=columns, progress=progress)
    return Imported(list(batch), batch.problems)


class Batch:
    """Reads files, and then gives their conversations one at a time. Memory stays level meanwhile."""

    def __init__(self, *, spills: bool = True) -> None:
        self.problems: list[Problem] = []
        self.formats: dict[str, int] = {}
        """How many conversations it has given from each."""
        self._storage = TemporaryStorage(spills)
        self._found: list[FileConversations] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._storage.close()

    def __len__(self) -> int:
        return sum(map(len, self._found))

    def __iter__(self) -> Iterator[Conversation]:
        self.formats = {}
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
    ) -> Layout:
        """As the function `read`, but it returns how the file was understood. A file that raises adds nothing."""
        name = clean(name or (Path(source).name if isinstance(source, str | os.PathLike) else ""))
        with ExitStack() as stack:
            try:
                files = members(_open(source, stack))
            except (InputError, *UNPACKING_ERRORS) as error:
                raise InputError(str(Problem(name, None, cause_of(error)))) from None
            meter = _Meter(sum(member.size for member in files), progress, self._storage)
            results = []
            for member in files:
                results.append(read_member(member, name, columns or Columns(), meter, self._storage))
                meter.done += member.size
        found, problems, layout = combine(results, name)
        self._found += found
        self.problems += problems
        if progress:
            progress(1.0)
        return layout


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
