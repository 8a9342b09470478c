"""Reads one file of text, whether it stands alone, lies in an archive or is a sheet of a workbook."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from compactlab.errors import InputError
from compactlab.formats import limits
from compactlab.formats.columns import AmbiguousColumnsError, Columns, Table
from compactlab.formats.files.archives import UNPACKING_ERRORS, Member
from compactlab.formats.files.decoded_text import Text
from compactlab.formats.files.json_scanner import BESIDE, GAP, Scanner
from compactlab.formats.format_types import Row, TextFormat
from compactlab.formats.grouping.collector import Collector, holds_records
from compactlab.formats.grouping.file_conversations import FileConversations
from compactlab.formats.grouping.request_bodies import message_format
from compactlab.formats.grouping.temporary_storage import TemporaryStorage
from compactlab.formats.messages.roles import role_of
from compactlab.formats.registry import format_names, formats
from compactlab.formats.results import Layout, Problem

_JSON_START = re.compile(GAP.pattern + r"""(\{\s*(["'}]|//)|\[\s*([\[\]{"]|//|$))""")
_JSON_LINE = re.compile(r'^\[?\{\s*"', re.MULTILINE)
# A list under any other key may be a part of one record, such as a trace's observations, so that object is read whole.
_WRAPPER_KEYS = re.compile(
    "data|items|records|results|rows|list|entries|examples|samples|conversations|chats|sessions|threads|dialogu?e?s"
    "|tickets|logs|calls|requests|traces|train|test|validation",
    re.IGNORECASE,
)


@dataclass
class Result:
    member: Member
    problems: list[Problem] = field(default_factory=list)
    collector: Collector | None = None
    """Set if the file gave any message."""
    question: AmbiguousColumnsError | None = None


def read_member(
    member: Member, archive: str, columns: Columns, on_bytes: Callable[[int], None], storage: TemporaryStorage
) -> Result:
    name = "/".join(filter(None, [archive, member.path]))
    if member.sheet and member.path in columns.ignored_fields:
        return Result(member)
    collector = Collector(name, columns, storage)
    try:
        suffix = ".csv" if member.sheet else PurePosixPath(name.lower().removesuffix(".gz")).suffix
        text = Text(member.open(), suffix, on_bytes)
        stopped_at = _collect(text, columns, collector, "Excel workbook" if member.sheet else "")
        collector.finish()
    except AmbiguousColumnsError as error:
        problem = Problem(name, None, str(error), member.path if member.sheet else "")
        error.args = (str(problem),)
        return Result(member, [problem], question=error.with_traceback(None))
    except (InputError, *UNPACKING_ERRORS) as error:
        return Result(member, [Problem(name, None, cause_of(error))])
    problems = collector.problems.all()
    if not collector.recognized:
        detail = f" ({problems[0].cause})" if problems else ""
        if member.sheet:
            return Result(member, [Problem(name, None, "this sheet holds no log, so it was not imported", member.path)])
        return Result(member, [Problem(name, None, f"its format is not known{detail}. {_known()}")])
    damage = f"it has bytes that are not {text.encoding.upper()}, which are shown as \ufffd"
    problems = [Problem(name, line, damage) for line in dict.fromkeys(text.damaged_lines)] + problems
    if stopped_at:
        problems.append(
            Problem(name, stopped_at, f"reading stopped after {limits.MAX_PROBLEMS:,} bad records in a row")
        )
    if collector.conversations.has_messages:
        return Result(member, problems, collector)
    return Result(member, problems or [Problem(name, None, "it holds no messages")])


def combine(results: list[Result], name: str) -> tuple[list[FileConversations], list[Problem], Layout]:
    """What the files of one archive gave together. Raises their first question, or InputError if none gave anything."""
    results = [result for result in results if result.collector or not result.member.incidental]
    collectors = [result.collector for result in results if result.collector]
    # A sheet of totals beside the log has no columns to choose. It is reported, not asked about.
    asking = sorted((result for result in results if result.question), key=_is_no_log)
    if asking and asking[0].question and not (collectors and _is_no_log(asking[0])):
        raise asking[0].question
    problems = [problem for result in results for problem in result.problems]
    if not collectors:
        problems = problems or [Problem(name, None, f"it holds no conversations. {_known()}")]
        more = f"\nand {len(problems) - 5:,} more problems" if len(problems) > 5 else ""
        raise InputError("\n".join(map(str, problems[:5])) + more)
    cleaners = [collector.conversations.cleaner for collector in collectors]
    speakers: Counter[str] = Counter()
    for cleaner in cleaners:
        speakers.update(cleaner.speakers)
    layout = Layout(
        next((collector.table for collector in collectors if collector.table), None),
        {speaker: role_of(speaker, cleaners[0].columns) or "" for speaker, _ in speakers.most_common()},
        any(cleaner.clock.has_unclear_dates for cleaner in cleaners),
    )
    return [collector.conversations for collector in collectors], problems, layout


def cause_of(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"it cannot be read: {error.strerror.lower()}"
    return f"the archive is damaged: {error}"


def _is_no_log(result: Result) -> bool:
    if not (result.member.sheet and result.question and result.question.needs == "columns"):
        return False
    return not any(role_of(cell) for row in result.question.preview for cell in row)


def _known() -> str:
    return f"The known formats are {', '.join(format_names())}."


def _collect(text: Text, columns: Columns, collector: Collector, source: str) -> int | None:
    """Returns the line at which it gave up, if it did. `source` takes the place of the reader's name."""
    if not text.head:
        raise InputError("the file is empty")
    if not _JSON_START.match(text.head):
        rated = ((each.confidence(text, columns), each) for each in formats(TextFormat))
        confidence, reader = max(rated, key=lambda pair: pair[0])
        # JSONL that was cut by `tail` or by rotation starts in the middle of a line.
        if confidence >= 0.5 or not (_JSON_LINE.search(text.head) or text.suffix in (".json", ".jsonl")):
            return _collect_rows(reader.rows(text, columns), collector, source or reader.name) if confidence else None
    for line, value, array in Scanner(text.pieces(), _wraps):
        if array == BESIDE:
            collector.add_beside(line, value)
        else:
            collector.add_json(line, value, array)
        if collector.hopeless:
            return line
    return None


def _collect_rows(rows: Iterable[Row | Table], collector: Collector, source: str) -> int | None:
    for row in rows:
        if isinstance(row, Table):
            collector.table = row
            collector.conversations.newest_first = row.columns.order == "newest-first"
            continue
        collector.add_row(row, source)
        if collector.hopeless:
            return row.line
    return None


def _wraps(key: str, element: Any) -> bool:
    if not _WRAPPER_KEYS.fullmatch(key):
        return False
    return isinstance(element, dict) and not message_format(element) and holds_records(element)
