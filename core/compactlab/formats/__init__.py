"""Conversations from logs, exports and transcripts, with the format detected."""

from compactlab.formats.columns import AmbiguousColumnsError, Columns
from compactlab.formats.format_types import EventLogFormat, ExportFormat, MessageFormat, Row, TextFormat
from compactlab.formats.reading import Batch, load, read
from compactlab.formats.registry import FORMAT_NAMES, register_format
from compactlab.formats.results import Imported, Layout, Problem, SkippedRecordWarning
from compactlab.formats.written_record import to_record

__all__ = [
    "FORMAT_NAMES",
    "AmbiguousColumnsError",
    "Batch",
    "Columns",
    "EventLogFormat",
    "ExportFormat",
    "Imported",
    "Layout",
    "MessageFormat",
    "Problem",
    "Row",
    "SkippedRecordWarning",
    "TextFormat",
    "load",
    "read",
    "register_format",
    "to_record",
]
