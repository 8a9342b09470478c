"""Finds a table's separator, and its header or that it has none."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from compactlab.errors import InputError
from compactlab.formats import limits
from compactlab.formats.columns import Columns
from compactlab.formats.files.decoded_text import Text
from compactlab.formats.json_values import clean, keyword
from compactlab.formats.messages.roles import role_of
from compactlab.formats.messages.timestamps import is_time
from compactlab.formats.readers.column_detection import FIELDS, known_fields

_SEPARATORS = ",\t;|，"
_FENCES = ("```", "```csv", "```tsv")
_SENTENCE = re.compile(r"[.!?。！？]$|^[\d.]+$|(\S+\s+){5}")


class Shape(NamedTuple):
    confidence: float
    separator: str
    line: int = 0
    """Where the header is, or the first row if there is none."""
    headers: tuple[str, ...] = ()
    has_header: bool = False
    spaced: bool = False
    """Whether a space follows each separator."""


def split_rows(lines: Iterable[str], separator: str, spaced: bool = True) -> Iterator[tuple[int, int, list[str]]]:
    """The first line, last line and cells of each row that is not empty."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_RECORD_CHARACTERS))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced)
    start = 1
    try:
        for cells in reader:
            if "".join(cells).strip("-:\t ") and not (len(cells) == 1 and cells[0].strip() in _FENCES):
                yield start, reader.line_num, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"the row at line {start} cannot be read: {error}") from None


def table_shape(text: Text, columns: Columns) -> Shape:
    lines = [line + "\n" for line in text.head.split("\n", 2000)[:2000]]
    shapes = (_shape_with(separator, lines, text.suffix in (".csv", ".tsv"), columns) for separator in _SEPARATORS)
    return max(shapes, key=lambda shape: (shape.confidence, len(shape.headers)))


def _shape_with(separator: str, lines: list[str], named_table: bool, columns: Columns) -> Shape:
    rows = [(line, cells) for line, _, cells in islice(split_rows(lines, separator), 40) if len(cells) > 1]
    if not rows:
        return Shape(0, separator)

    def shape(confidence: float, line: int, cells: list[str], has_header: bool) -> Shape:
        headers = _names(cells if has_header else [""] * len(cells))
        return Shape(confidence, separator, line, headers, has_header, f"{separator} " in lines[line - 1])

    chosen = {keyword(getattr(columns, field)) for field in FIELDS} - {""}
    table = [cells for _, cells in rows]
    for line, cells in rows if columns.header is not False else ():
        fields = known_fields(cells)
        known = ({"role", "content"} <= fields or {"user", "assistant"} <= fields) and not _is_data(cells, table)
        if known or (chosen and chosen <= set(map(keyword, cells))):
            # A transcript may quote a table, but a table has no speaker's label above its header.
            quoted = not named_table and any(role_of(re.split("[:：]", above)[0]) for above in lines[: line - 1])
            return shape(0.4 if quoted else 1, line, cells, True)
    width, count = Counter(map(len, table)).most_common(1)[0]
    full = [row for row in rows if len(row[1]) >= width and sum(bool(cell.strip()) for cell in row[1]) > 1]
    if not full or (count < max(2, 0.8 * len(rows)) and not named_table):
        return Shape(0, separator)
    line, cells = full[0][0], full[0][1][:width]
    sides = ({role_of(row[n], columns) for _, row in full[len(full) > 2 :]} for n in range(width))
    has_roles = any({"user", "assistant"} <= roles for roles in sides)
    evidence = has_roles or known_fields(cells) or named_table or (separator == "\t" and count > 2)
    confidence = (0.2 + 0.1 * has_roles + 0.1 * count / 40) if evidence else 0
    if columns.header is not None:
        return shape(confidence, line, cells, columns.header)
    return shape(
        confidence, line, cells, not _is_data(cells, table) and _is_header(cells, [row for _, row in full[1:]])
    )


def _is_header(cells: list[str], below: list[list[str]]) -> bool:
    """Only on evidence, since a header that is taken for a message shows, and a lost first message does not."""
    if any(_SENTENCE.search(cell.strip()[:200]) for cell in cells):
        return False
    for cell, *column in zip(cells, *below, strict=False):
        is_typed = all(role_of(other) or other[:1].isdigit() for other in column) or 2 * len(set(column)) < len(column)
        if is_typed or all(len(other) > 3 * len(cell) for other in column):
            return True
    return bool(known_fields(cells))


def _is_data(cells: list[str], table: list[list[str]]) -> bool:
    """Whether a row has a date, a speaker above other speakers, or a value that its column has again."""
    others = [row for row in table if list(map(keyword, row)) != list(map(keyword, cells))]
    for number, cell in enumerate(map(str.strip, cells)):
        column = [row[number].strip() for row in others if number < len(row)]
        has_speakers = 2 * sum(bool(role_of(other)) for other in column) >= max(len(column), 1)
        if cell and (
            is_time(cell) or (role_of(cell) and has_speakers) or (cell in column and not known_fields([cell]))
        ):
            return True
    return False


def _names(cells: list[str]) -> tuple[str, ...]:
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = clean(cell).strip() or f"Column {number}"
        names[f"{name} ({number})" if name in names else name] = None
    return tuple(names)
