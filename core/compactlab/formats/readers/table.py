"""CSV, TSV and Excel logs, with a row to a message, to an exchange or to a conversation in JSON."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, pairwise

from compactlab.errors import InputError
from compactlab.formats.columns import Columns, Table
from compactlab.formats.files.decoded_text import Text
from compactlab.formats.format_types import Row, TextFormat
from compactlab.formats.json_values import Record, embedded, identifier, keyword
from compactlab.formats.messages.roles import role_of
from compactlab.formats.readers.column_detection import EXTRAS, FIELDS, ask, choose_columns
from compactlab.formats.readers.langfuse import observation_events
from compactlab.formats.readers.table_shape import Shape, split_rows, table_shape

_SAMPLE_ROWS = 500
_TIME_OF_DAY = re.compile(r"(上午|下午)?\s*\d\d?:\d\d(:\d\d)?(\s*[AaPp][Mm])?")
_ROUNDED = re.compile(r"\d(\.\d{1,5})?E\+[1-9]\d")
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d)?")

_Cells = tuple[int, int, list[str]]
"""A row's first line, last line and cells."""


def _rows(text: Text, chosen: Columns) -> Iterator[Row | Table]:
    shape = table_shape(text, chosen)
    headers = list(shape.headers)
    above: list[_Cells] = []
    records = _below_header(text, shape, above)
    sample = list(islice(records, _SAMPLE_ROWS))
    if not sample:
        raise InputError("the table has a header but no rows")
    for line, _, cells in above:  # Titles and dates of export stand there, but a message should not.
        if any(map(role_of, cells)) and sum(map(bool, cells)) > 1:
            yield Row(line, InputError(f"it stands above the table, which starts at line {shape.line}"))
    if any(observation_events(dict(zip(headers, sample[0][2], strict=False)))):
        yield from (Row(line, dict(zip(headers, cells, strict=False))) for line, _, cells in chain(sample, records))
        return
    first_rows = [cells[: len(headers)] for _, _, cells in sample]
    table = choose_columns(headers, first_rows, replace(chosen, header=shape.has_header))
    places = {EXTRAS[name]: n for n, header in enumerate(headers) if (name := keyword(header)) in EXTRAS}
    places |= {field: headers.index(header) for field in FIELDS if (header := getattr(table.columns, field))}
    if not chosen.order and _clock_runs_back(first_rows, places):
        table = table._replace(columns=replace(table.columns, order="newest-first"))
    yield table
    unused = {header: n for n, header in enumerate(headers) if n not in places.values()}
    if chosen.conversation is None and places.keys() & {"role", "user"} and "conversation" not in places:
        steady = [n for n in unused.values() if len({row[n] for row in first_rows}) == 1]
        records = _watched(records, {n: first_rows[0][n] for n in steady}, table)
    yield from _read(chain(sample, records), shape, places, unused)


def _below_header(text: Text, shape: Shape, above: list[_Cells]) -> Iterator[_Cells]:
    headers = list(shape.headers)
    for start, end, cells in split_rows(text.lines(), shape.separator, shape.spaced):
        if start < shape.line:
            above.append((start, end, cells))
        elif start >= shape.line + shape.has_header and cells != headers:  # Files that were joined repeat their header.
            yield start, end, cells + [""] * (len(headers) - len(cells))


def _watched(records: Iterator[_Cells], steady: dict[int, str], table: Table) -> Iterator[_Cells]:
    """A column of ids looks constant where the first conversation fills the whole sample."""
    for record in records:
        for place, value in steady.items():
            if record[2][place] not in (value, ""):
                header = table.headers[place]
                guess = table._replace(columns=replace(table.columns, conversation=header))
                raise ask([f"whether {header!r} tells conversations apart"], guess)
        yield record


def _clock_runs_back(rows: list[list[str]], places: dict[str, int]) -> bool:
    """A time with no date is not kept, but it still shows that the newest row comes first."""
    if "timestamp" not in places or "date" in places:
        return False
    times = [row[places["timestamp"]].strip() for row in rows]
    if not all(map(_CLOCK.fullmatch, times)):
        return False
    keys = [row[places["conversation"]] if "conversation" in places else "" for row in rows]
    timed = sorted(
        zip(keys, (list(map(int, time.split(":"))) for time in times), strict=True), key=lambda pair: pair[0]
    )
    steps = [(a, b) for (key, a), (next_key, b) in pairwise(timed) if key == next_key and a != b]
    # One step from late to early is midnight.
    return bool(steps) and all(a > b and a[0] - b[0] < 12 for a, b in steps)


def _read(records: Iterator[_Cells], shape: Shape, places: dict[str, int], unused: dict[str, int]) -> Iterator[Row]:
    width, conversation, seen = len(shape.headers), "", set()
    for start, end, cells in records:
        if "".join(cells[width:]).strip():
            if places.get("content", places.get("assistant")) != width - 1 or "role" not in places:
                yield Row(start, InputError(f"it has {len(cells)} cells and the header has {width}. Quote the text"))
                continue
            # Typed by hand, with no quotes.
            cells[width - 1] = (shape.separator + " " * shape.spaced).join(cells[width - 1 :])
        row = {field: cells[place].strip() for field, place in places.items()}
        rest = {header: cells[place] for header, place in unused.items()}
        # Excel saves a merged cell's value in its first row only.
        conversation = identifier(row.get("conversation")) or conversation
        if "E+" in conversation and _ROUNDED.fullmatch(conversation):
            raise InputError(
                f"the conversation id {conversation} on line {start} was rounded by a spreadsheet, so conversations "
                "could be mixed. Format that column as text and export the table again"
            )
        if end > start and "role" in row and _swallows_rows(row["content"], places["role"], shape.separator):
            cause = f"its text takes in the rows up to line {end}, so a closing quote seems to be missing"
            yield Row(start, InputError(cause))
        elif '"role"' in row.get("user", "") and not isinstance(request := embedded(row["user"]), str):
            # Tracing tools export a call's request and response as JSON in two cells.
            call: Record = {"request": request if isinstance(request, dict) else {"messages": request}}
            call |= {"response": row.pop("assistant"), "session_id": conversation, "user": None}
            yield Row(start, row | call, unused=rest)
        elif places.keys() & {"role", "user"}:
            turn = row.get("turn", "")
            position = int(turn) if conversation and turn.isdecimal() and len(turn) < 10 else None
            opens = (conversation, row.get("system")) not in seen
            yield Row(start, _turns(row, opens), conversation, row.get("title", ""), position, rest)
            if "system" in row:
                seen.add((conversation, row["system"]))
        else:
            inner = embedded(row["content"])
            record = inner if isinstance(inner, dict) else {"messages": inner}
            yield Row(start, {"title": row.get("title") or conversation} | record, unused=rest)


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


FORMAT = TextFormat("CSV or TSV log", lambda text, columns: table_shape(text, columns).confidence, _rows)
