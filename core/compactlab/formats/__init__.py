"""Conversations from logs, exports and transcripts, with the format detected."""

from compactlab.formats.columns import AmbiguousColumnsError, Columns
from compactlab.formats.reading import Batch, load, read
from compactlab.formats.registry import FORMAT_NAMES
from compactlab.formats.results import Imported, Problem, SkippedRecordWarning
from compactlab.formats.written_record import to_record

__all__ = [
    "FORMAT_NAMES",
    "AmbiguousColumnsError",
    "Batch",
    "Columns",
    "Imported",
    "Problem",
    "SkippedRecordWarning",
    "load",
    "read",
    "to_record",
]
