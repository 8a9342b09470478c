"""The sheets of an Excel workbook, as the CSV that the table reader takes."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from datetime import date, time
from typing import IO

from compactlab.errors import InputError
from compactlab.formats import limits

_CELL = re.compile(rb"""\br=["']([A-Za-z]{1,7})(\d{1,10})["']""")


def check_workbook(archive: zipfile.ZipFile, size: int) -> None:
    """Refuses what would not fit in memory. One stray cell far from the others makes a sheet that large."""
    limits.check_size(sum(info.file_size for info in archive.infolist()), size)
    for name in archive.namelist():
        if not name.startswith("xl/worksheets/") or not name.endswith(".xml"):
            continue
        rows, letters, rest = 0, {b"A"}, b""
        with archive.open(name) as sheet:
            while piece := sheet.read(limits.MEGABYTE):
                cells = _CELL.findall(rest + piece)
                letters.update(column.upper() for column, _ in cells)
                rows, rest = max([rows, *(int(row) for _, row in cells)]), piece[-30:]
        columns = max(sum((byte - 64) * 26**n for n, byte in enumerate(reversed(word))) for word in letters)
        if rows * columns > limits.MAX_SHEET_CELLS:
            raise limits.LimitError(
                f"a sheet spans {rows:,} rows and {columns:,} columns, which is over the limit of "
                f"{limits.MAX_SHEET_CELLS:,} cells. Delete any stray cells, or save it as CSV"
            )


def sheets_as_csv(file: IO[bytes]) -> Iterator[tuple[str, bytes]]:
    """The name and text of each sheet that is not empty."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    file.seek(0)
    total = 0
    try:
        with CalamineWorkbook.from_filelike(file) as workbook:
            for sheet in workbook.sheets_metadata:
                if sheet.typ != SheetTypeEnum.WorkSheet:
                    continue
                if not (cells := workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)).height:
                    continue
                text = io.StringIO()
                # The mark settles the encoding, and the quotes the separator.
                text.write("\ufeff")
                writer = csv.writer(text, quoting=csv.QUOTE_ALL)
                for row in cells.iter_rows():
                    total += writer.writerow(map(_as_typed, row))
                    limits.check_size(total, total)
                yield sheet.name, text.getvalue().encode()
    except CalamineError as error:
        raise InputError(f"it cannot be read as an Excel workbook ({error}). Save it again with no password") from None


def _as_typed(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():  # Excel stores ticket 1042 as 1042.0.
        return str(int(cell))
    return cell.isoformat() if isinstance(cell, date | time) else str(cell)
