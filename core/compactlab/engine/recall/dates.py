"""The days that a question asks about."""

import re
from datetime import date

from compactlab.engine.languages import LANGUAGES

_IN_DIGITS = r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)"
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
    for language in LANGUAGES if today else ():
        for match in filter(None, (re.search(pattern, question) for pattern in (_IN_DIGITS, *language.days))):
            found = match.groupdict()
            if "unit" in found:
                unit = language.units[found["unit"].lower()]
                day = today - unit * int(found.get("ago") or 1)
                return [(day - unit // 2 - 1, day + unit // 2 + 1)]
            month = (
                int(found["month"]) if found["month"].isdigit() else language.months.index(found["month"].lower()) + 1
            )
            this_year = date.fromordinal(today).year
            years = [int(found["year"])] if found["year"] else range(this_year - _YEARS_BACK, this_year + 1)
            firsts = (day_number(f"{year:04}-{month:02}-{int(found['day'] or 1):02}") for year in years)
            return [(first, first + _TOLD_WITHIN + (0 if found["day"] else 30)) for first in firsts if first]
    return []
