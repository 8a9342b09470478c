"""The days that a question asks about."""

from datetime import date

from compactlab.engine.facts.values import MONTHS
from compactlab.engine.patterns import lazy_re

_MONTH = "(?P<month>" + "|".join("May" if name == "may" else f"(?i:{name})" for name in MONTHS) + ")"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?:,? (?P<year>\d{4}))?"
_DATES = [
    lazy_re(pattern)
    for pattern in (
        r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)",
        r"(?:(?P<year>\d{4})\s?年\s?)?(?P<month>\d\d?)\s?月(?:\s?(?P<day>\d\d?)\s?[日号])?",
        rf"\b{_DAY} (?:of )?{_MONTH}{_YEAR}",
        rf"\b{_MONTH}\b(?: {_DAY}\b)?{_YEAR}",
    )
]
_AGO = lazy_re(
    r"(?i)\b(\d{1,3}|an?) (day|week|month)s? ago|(\d{1,3})\s?(天|周|个月)前|(yesterday|昨天)|(last week|上周)"
)
_UNIT_DAYS = {"day": 1, "天": 1, "week": 7, "周": 7, "month": 30, "个月": 30}
# People tell of a thing up to a week after it happened.
_TOLD_WITHIN = 7
_YEARS_BACK = 2


def day_number(day: str) -> int:
    """0 for a message with no readable date."""
    try:
        return date.fromisoformat(day).toordinal()
    except ValueError:
        return 0


def days_asked(question: str, today: int) -> list[tuple[int, int]]:
    """The spans of days, first and last, on which the answer was likely said."""
    if not today:
        return []
    if match := next(filter(None, (pattern.search(question) for pattern in _DATES)), None):
        month = int(match["month"]) if match["month"].isdigit() else MONTHS.index(match["month"].lower()) + 1
        this_year = date.fromordinal(today).year
        years = [int(match["year"])] if match["year"] else range(this_year - _YEARS_BACK, this_year + 1)
        firsts = (day_number(f"{year:04}-{month:02}-{int(match['day'] or 1):02}") for year in years)
        return [(first, first + _TOLD_WITHIN + (0 if match["day"] else 30)) for first in firsts if first]
    if match := _AGO.search(question):
        count = match[1] or match[3] or "1"
        unit = _UNIT_DAYS[(match[2] or match[4] or ("day" if match[5] else "week")).lower()]
        day = today - unit * (int(count) if count.isdigit() else 1)
        return [(day - unit // 2 - 1, day + unit // 2 + 1)]
    return []
