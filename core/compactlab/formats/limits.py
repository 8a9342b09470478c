"""What is refused, set well above real use."""

from compactlab.errors import InputError

MEGABYTE = 1_000_000
MAX_BYTES = 1000 * MEGABYTE
"""Of a file, and of all the text in an archive once it is unpacked."""
MAX_RECORD_CHARACTERS = 128 * MEGABYTE
"""Of one JSON record, line of text or table cell."""
MAX_DEPTH = 100
MAX_SHEET_CELLS = 30_000_000
"""Rows times columns, empty ones included, since a sheet is read whole."""
MAX_ARCHIVE_FILES = 100_000
MAX_PACKING_RATIO = 500
"""Applies past `PACKING_ALLOWANCE`. Logs pack about tenfold, and a run of one byte a thousandfold."""
PACKING_ALLOWANCE = 20 * MEGABYTE
MAX_PROBLEMS = 10_000
"""A file is given up after this many bad records in a row, and no more than this many are listed."""


class LimitError(InputError):
    """It refuses the whole file, where other errors cost one record."""


def check_size(size: int, packed: int) -> None:
    """`packed` is the size on disk, which is `size` too unless the file is an archive."""
    if size > MAX_BYTES:
        state = " unpacked" if size != packed else ""
        raise LimitError(f"it is over the limit of {MAX_BYTES // MEGABYTE:,} MB{state}. Split it into smaller files")
    if size > max(PACKING_ALLOWANCE, packed * MAX_PACKING_RATIO):
        raise LimitError(f"it unpacks to over {MAX_PACKING_RATIO} times its size, which is the limit")


def check_record(characters: int) -> None:
    if characters > MAX_RECORD_CHARACTERS:
        raise LimitError(f"one record is over the limit of {MAX_RECORD_CHARACTERS:,} characters")
