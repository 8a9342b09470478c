"""CSV and TSV logs, with a row to a message, to an exchange or to a conversation in JSON."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from compactlab.errors import InputError
from compactlab.formats import limits
from compactlab.formats.columns import Columns
from compactlab.formats.files.decoded_text import Text
from compactlab.formats.format_types import Row, TextFormat
from compactlab.formats.json_values import Record, clean, embedded, keyword
from compactlab.formats.messages.roles import check_speakers, role_of
from compactlab.formats.readers.column_detection import FIELDS, choose_columns, known_fields

_SEPARATORS = ",\t;|，"
_SAMPLE_ROWS = 500
_TIME_OF_DAY = re.compile(r"(上午|下午)?\s*\d\d?:\d\d(:\d\d)?(\s*[AaPp][Mm])?")
_EXTRAS = {"toolcalls": "tool_calls", "toolcallid": "tool_call_id", "title": "title", "标题": "title", "date": "date"}
_EXTRAS |= {"日期": "date", "system": "system", "systemprompt": "system", "系统提示词": "system"}
_EXTRAS |= dict.fromkeys(["turn", "turnid", "turnindex", "turnnumber", "messageindex", "sequence", "轮次"], "turn")


class _Layout(NamedTuple):
    confidence: float
    separator: str
    line: int
    """Where the header is, or the first row if there is none."""
    headers: list[str]
    has_header: bool
    spaced: bool = False
    """Whether a space follows each separator."""


def _records(lines: Iterable[str], separator: str, spaced: bool = True) -> Iterator[tuple[int, int, list[str]]]:
    """The first line, last line and cells of each row that is not empty."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_RECORD_CHARACTERS))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced)
    start = 1
    try:
        for cells in reader:
            if "".join(cells).strip("-:\t ") and not (
                len(cells) == 1 and cells[0].strip() in ("```", "```csv", "```tsv")
            ):
                yield start, reader.line_num, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"the row at line {start} cannot be read: {error}") from None


def _layout(text: Text, columns: Columns) -> _Layout:
    lines = [line + "\n" for line in text.head.split("\n", 2000)[:2000]]
    layouts = (_layout_with(separator, lines, text.suffix, columns) for separator in _SEPARATORS)
    return max(layouts, key=lambda layout: (layout.confidence, len(layout.headers)))


def _layout_with(separator: str, lines: list[str], suffix: str, columns: Columns) -> _Layout:
    rows = [(line, cells) for line, _, cells in islice(_records(lines, separator), 40) if len(cells) > 1]
    if not rows:
        return _Layout(0, separator, 0, [], False)
    chosen = {keyword(getattr(columns, field)) for field in FIELDS} - {""}
    width, count = Counter(len(cells) for _, cells in rows).most_common(1)[0]
    full = [row for row in rows if len(row[1]) == width and sum(bool(cell.strip()) for cell in row[1]) > 1]
    for number, (line, cells) in enumerate(rows):
        fields = known_fields(cells)
        # "user" is no header in a column that has "assistant" next to it.
        neighbour = rows[number + 1 if number + 1 < len(rows) else number - 1][1]
        if len(rows) > 1 and any(role_of(a) and role_of(b) for a, b in zip(cells, neighbour, strict=False)):
            fields -= {"user"}
        named = chosen and chosen <= set(map(keyword, cells))
        if named or {"role", "content"} <= fields or {"user", "assistant"} <= fields:
            # A transcript may quote a table, but a table has no speaker's label above its header.
            quoted = suffix not in (".csv", ".tsv") and any(role_of(re.split("[:：]", x)[0]) for x in lines[: line - 1])
            return _Layout(
                0.4 if quoted else 1, separator, line, _names(cells), True, f"{separator} " in lines[line - 1]
            )
    if not full or (count < max(2, 0.8 * len(rows)) and suffix not in (".csv", ".tsv")):
        return _Layout(0, separator, 0, [], False)
    line, cells = full[0]
    sides = ({role_of(row[n], columns) for _, row in full[len(full) > 2 :]} for n in range(width))
    has_roles = any(len(roles) > 1 and None not in roles for roles in sides)
    has_header = not (has_roles and any(role_of(cell, columns) for cell in cells))
    evidence = has_roles or known_fields(cells) or suffix in (".csv", ".tsv") or (separator == "\t" and count > 2)
    confidence = (0.2 + 0.1 * has_roles + 0.1 * count / 40) if evidence else 0
    headers = _names(cells if has_header else [""] * width)
    return _Layout(confidence, separator, line, headers, has_header, f"{separator} " in lines[line - 1])


def _names(cells: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = clean(cell).strip() or f"Column {number}"
        names[f"{name} ({number})" if name in names else name] = None
    return list(names)


def _rows(text: Text, chosen: Columns) -> Iterator[Row]:
    layout = _layout(text, chosen)
    headers, width = layout.headers, len(layout.headers)
    records = (
        (start, end, cells + [""] * (width - len(cells)))
        for start, end, cells in _records(text.lines(), layout.separator, layout.spaced)
        # Files that were joined repeat their header.
        if start >= layout.line + layout.has_header and cells != headers
    )
    sample = list(islice(records, _SAMPLE_ROWS))
    if not sample:
        raise InputError("the table has a header but no rows")
    columns = choose_columns(headers, [cells for _, _, cells in sample], chosen)
    if columns.role:
        speakers = (clean(cells[headers.index(columns.role)]).strip() for _, _, cells in sample)
        check_speakers(list(dict.fromkeys(filter(None, speakers))), columns)
    places = {_EXTRAS[name]: n for n, header in enumerate(headers) if (name := keyword(header)) in _EXTRAS}
    places |= {field: headers.index(header) for field in FIELDS if (header := getattr(columns, field))}
    conversation, seen = "", set()
    for start, end, cells in chain(sample, records):
        if "".join(cells[width:]).strip():
            if places.get("content", places.get("assistant")) != width - 1 or "role" not in places:
                yield Row(start, InputError(f"it has {len(cells)} cells and the header has {width}. Quote the text"))
                continue
            # Typed by hand, with no quotes.
            cells[width - 1] = (layout.separator + " " * layout.spaced).join(cells[width - 1 :])
        row = {field: cells[place].strip() for field, place in places.items()}
        # Excel saves a merged cell's value in its first row only.
        conversation = row.get("conversation") or conversation
        if end > start and "role" in row and _swallows_rows(row["content"], places["role"], layout.separator):
            yield Row(
                start,
                InputError(f"its text takes in the rows up to line {end}, so a closing quote seems to be missing"),
            )
        elif '"role"' in row.get("user", "") and not isinstance(request := embedded(row["user"]), str):
            # Tracing tools export a call's request and response as JSON in two cells.
            call = {"request": request if isinstance(request, dict) else {"messages": request}}
            yield Row(start, row | call | {"response": row["assistant"], "session_id": conversation})
        elif "role" in row or "user" in row:
            turn = row.get("turn", "")
            position = int(turn) if conversation and turn.isdecimal() and len(turn) < 10 else None
            yield Row(start, _turns(row, conversation not in seen), conversation, row.get("title", ""), position)
            if "system" in row:
                seen.add(conversation)
        else:
            inner = embedded(row["content"])
            record = inner if isinstance(inner, dict) else {"messages": inner}
            yield Row(start, {"title": row.get("title") or conversation} | record)


def _swallows_rows(text: str, role_column: int, separator: str) -> bool:
    """Whether most of a cell's later lines look like rows of this table."""
    later = [line.split(separator) for line in text.split("\n")[1:] if line]
    return 2 * sum(len(line) > max(role_column, 1) and bool(role_of(line[role_column])) for line in later) > len(later)


def _turns(row: dict[str, str], opens: bool) -> list[Record]:
    when = row.get("timestamp", "")
    if _TIME_OF_DAY.fullmatch(when):
        when = f"{row['date']} {when}" if row.get("date") else ""
    turns: list[Record] = [{"role": "system", "content": row.get("system")}] if opens else []
    reply = {"timestamp": when, "model": row.get("model"), "tool_calls": row.get("tool_calls")}
    if "role" in row:
        fields = reply if role_of(row["role"]) != "user" else {"timestamp": when}
        return [
            *turns,
            {"role": row["role"], "content": row["content"], "tool_call_id": row.get("tool_call_id"), **fields},
        ]
    return [
        *turns,
        {"role": "user", "content": row["user"], "timestamp": when},
        {"role": "assistant", "content": row["assistant"], **reply},
    ]


FORMAT = TextFormat("CSV or TSV log", lambda text, columns: _layout(text, columns).confidence, _rows)
