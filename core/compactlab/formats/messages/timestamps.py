"""Times in any common spelling, as ISO 8601."""

import re
import unicodedata
import warnings
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

from dateutil import parser

from compactlab.errors import InputError
from compactlab.formats.columns import AmbiguousColumnsError, Columns, DateOrder
from compactlab.formats.json_values import shown
from compactlab.models.calls import ChatMessage

_ISO = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?", re.ASCII)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)\s+(\d\d?):(\d\d)(?::(\d\d))?")
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([-/.])(\d\d?)\2(?:\d{4}|\d\d)(?![\d:])")
_CHINESE_DATE = re.compile(r"(\d+)\s*年\s*(\d+)\s*月\s*(\d+)\s*[日号]?")
_CHINESE_HALF = re.compile(r"(上午|凌晨|早上|中午|下午|晚上)\s*([\d:]+)")
_WEEKDAY = re.compile(r"\(?(星期|周)[一二三四五六日天]\)?")
_NUMBER = re.compile(r"\d+(\.\d+)?")
_DATE_MARK = re.compile(r"\d[-/.年]\d\d?[-/.月]\d|\d:\d\d")
_EXCEL_EPOCH = datetime(1899, 12, 30)
_NO_DATE = datetime(1, 1, 1)


class _Unsettled(str):
    """A date as the file spells it."""


class Clock:
    """Reads one file's times. 01/02/2026 waits until the file has shown which number is the day."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._orders: set[DateOrder] = set()
        self._example = ""
        self.has_unclear_dates = False

    def stamp(self, value: Any, line: int) -> str:
        try:
            if (stamp := self._read(value)) is not None:
                return stamp
            _parse(value, day_first=True)
        except (ValueError, OSError, TypeError, ArithmeticError):
            raise InputError(f"{shown(value)} is not a date, so the message has no timestamp") from None
        self._example = self._example or f"{shown(value)} on line {line}"
        return _Unsettled(value)

    def check_order(self) -> None:
        if self._example and len(self._orders) != 1:
            raise AmbiguousColumnsError(
                f"the date {self._example} could be day-first or month-first. Choose the order of dates",
                needs="dates",
                guess=replace(self._columns, dates="month-first"),
            )

    def settle(self, messages: list[ChatMessage]) -> None:
        """Once the whole file has been read."""
        for message in messages if self._example else ():
            if isinstance(message.get("timestamp"), _Unsettled):
                message["timestamp"] = _parse(message["timestamp"], "day-first" in self._orders)

    def _read(self, value: Any) -> str | None:
        if not isinstance(value, str):
            return _from_number(value)
        if _ISO.fullmatch(value):
            datetime.fromisoformat(value)
            return value
        if _NUMBER.fullmatch(value := value.strip()):
            return _parse(value, False) if len(value) in (8, 14) and value.isdigit() else _from_number(float(value))
        if match := _YEAR_FIRST.fullmatch(value):
            year, month, day, hour, minute, second = (int(number or 0) for number in match.groups())
            return datetime(year, month, day, hour, minute, second).isoformat()
        if not (match := _YEAR_LAST.search(value)) or int(match[1]) == int(match[3]):
            return _parse(value, False)
        order = self._columns.dates
        if int(match[1]) > 12 or int(match[3]) > 12:
            order = "day-first" if int(match[1]) > 12 else "month-first"
            self._orders.add(order)
        else:
            self.has_unclear_dates = True
            order = order or ("day-first" if match[2] == "." else None)
        return _parse(value, order == "day-first") if order else None


def is_time(text: str) -> bool:
    """Whether a cell is plainly a date, with or without a time. A bare number is not."""
    if not _DATE_MARK.search(text):
        return False
    try:
        Clock(Columns()).stamp(text.strip(), 0)
    except InputError:
        return False
    return True


def _from_number(number: float) -> str:
    if 20_000 < number < 80_000:
        return (_EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))).isoformat()
    if not 1e8 < number < 1e20:
        raise ValueError
    while number > 1e11:  # milliseconds, microseconds or nanoseconds
        number /= 1000
    return datetime.fromtimestamp(number, UTC).isoformat()


@lru_cache(maxsize=1024)
def _parse(text: str, day_first: bool) -> str:
    if len(text) > 80:
        raise ValueError
    text = _WEEKDAY.sub(" ", _CHINESE_DATE.sub(r"\1-\2-\3 ", unicodedata.normalize("NFKC", text)))
    text = re.sub(r"(\d+)[时点](\d+)分(?:(\d+)秒)?", lambda time: f"{time[1]}:{time[2]}:{time[3] or 0}", text)
    text = _CHINESE_HALF.sub(lambda half: f" {half[2]} {'AM' if half[1] in '上午凌晨早上' else 'PM'}", text)
    # dateutil reads "GMT+8" as POSIX does, with the sign reversed.
    text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)", "", text)
    with warnings.catch_warnings(action="ignore"):
        moment = parser.parse(text, default=_NO_DATE, dayfirst=day_first)
    if moment.year == _NO_DATE.year:
        raise ValueError
    return moment.isoformat()
