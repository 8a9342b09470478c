"""From a file to conversations."""

import json
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import IO

from compactlab.engine.conversation import Conversation
from compactlab.errors import InputError
from compactlab.formats.columns import Columns
from compactlab.formats.records import with_extras
from compactlab.formats.results import Imported, Problem, SkippedRecordWarning

Source = str | os.PathLike[str] | bytes | IO[bytes]


def load(path: str | os.PathLike[str], *, columns: Columns | None = None) -> list[Conversation]:
    """The conversations in a file. Each record that cannot be read gives a SkippedRecordWarning."""
    imported = read(path, columns=columns)
    for problem in imported.problems:
        warnings.warn(str(problem), SkippedRecordWarning, stacklevel=2)
    return imported.conversations


def read(
    source: Source, name: str = "", *, columns: Columns | None = None, progress: Callable[[float], None] | None = None
) -> Imported:
    """The conversations in a file and its problems. Raises InputError when nothing loads."""
    if isinstance(source, str | os.PathLike):
        name, source = name or Path(source).name, Path(source).read_bytes()
    data = source if isinstance(source, bytes) else source.read()
    imported = Imported()
    try:
        json.loads(data)
        chunks = [data]
    except ValueError:
        chunks = data.splitlines()
    for line, chunk in enumerate(chunks, 1):
        try:
            record = json.loads(chunk)
            record = {"messages": record} if isinstance(record, list) else record
            found = Conversation(record["messages"], record.get("title", ""), "OpenAI chat", record.get("tools", []))
            imported.conversations.append(with_extras(found, record))
        except (ValueError, KeyError, TypeError) as error:
            imported.problems.append(Problem(name, line, str(error)))
        if progress:
            progress(line / len(chunks))
    if not imported.conversations:
        raise InputError(f"{name}: no conversation found")
    return imported
