"""The files in a zip or gzip archive, or the sheets of a workbook, read in place. Nothing is written to disk."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import IO, cast

from compactlab.errors import InputError
from compactlab.formats import limits
from compactlab.formats.files.workbooks import check_workbook, sheets_as_csv

UNPACKING_ERRORS = (OSError, EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError, UnicodeDecodeError)
# AI Studio saves prompts with no extension.
_TEXT_SUFFIXES = {".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt", ".md", ".log", ".traj", ""}
_PACKED_SUFFIXES = {".zip", ".gz", ".xlsx", ".xls"}
_EXPORT = re.compile(r"(^|/)conversations(-\d+)?\.json$", re.IGNORECASE)


@dataclass(frozen=True)
class Member:
    path: str
    """Within the archive. Empty for a file that stands alone."""
    size: int
    open: Callable[[], IO[bytes]]
    incidental: bool = False
    """It came beside an export's conversations, so it is no fault if it holds none."""
    sheet: bool = False
    """It is a sheet of a workbook, written as CSV."""


def members(file: IO[bytes]) -> list[Member]:
    """A file that is no archive is its own one member."""
    size = file.seek(0, io.SEEK_END)
    limits.check_size(size, size)
    file.seek(0)
    magic = file.read(4)
    file.seek(0)
    if magic in (b"PK\x03\x04", b"PK\x05\x06"):
        return _zip_members(file, size)
    if magic == b"\xd0\xcf\x11\xe0":
        return _sheets(file)
    if magic.startswith(b"\x1f\x8b"):
        unpacked = gzip.GzipFile(fileobj=file, mode="rb")
        while unpacked.read(limits.MEGABYTE):
            limits.check_size(unpacked.tell(), size)
        return [Member("", unpacked.tell(), lambda: cast(IO[bytes], unpacked))]
    return [Member("", size, lambda: file)]


def _sheets(file: IO[bytes]) -> list[Member]:
    return [Member(name, len(data), partial(io.BytesIO, data), sheet=True) for name, data in sheets_as_csv(file)]


def _zip_members(file: IO[bytes], size: int) -> list[Member]:
    archive = zipfile.ZipFile(file)
    names = archive.namelist()
    if len(names) > limits.MAX_ARCHIVE_FILES:
        raise limits.LimitError(f"it holds over the limit of {limits.MAX_ARCHIVE_FILES:,} files")
    if "xl/workbook.xml" in names:
        check_workbook(archive, size)
        return _sheets(file)
    wanted = [info for info in archive.infolist() if _may_hold_conversations(info)]
    # zipfile never gives more than the size that an entry declares.
    limits.check_size(sum(info.file_size for info in wanted), size)
    is_export = any(map(_EXPORT.search, names))
    return [
        Member(
            info.filename,
            info.file_size,
            partial(_open, archive, info),
            incidental=is_export and not _EXPORT.search(info.filename),
        )
        for info in wanted
    ]


def _may_hold_conversations(info: zipfile.ZipInfo) -> bool:
    path = PurePosixPath(info.filename)
    if info.filename.endswith("/") or path.name.startswith(".") or "__MACOSX" in path.parts:
        return False
    return path.suffix.lower() in _TEXT_SUFFIXES | _PACKED_SUFFIXES


def _open(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    if PurePosixPath(info.filename).suffix.lower() in _PACKED_SUFFIXES:
        raise InputError("an archive or workbook inside an archive is not opened. Unpack it first")
    if info.header_offset < 0:
        raise zipfile.BadZipFile("its start is missing")
    if info.flag_bits & 1:
        raise InputError("it has a password. Unpack it first")
    # The other methods unpack without a bound on memory.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("it is packed by a method other than deflate. Unpack it first")
    return archive.open(info)
