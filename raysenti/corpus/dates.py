"""Dates in their many spellings. Whether the day or the month comes first is settled for a whole source."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from raysenti.corpus.values import for_each_distinct
from raysenti.errors import UserError

_TIME_OF_DAY = r"[T, ]+(?:at )?\d{1,2}:\d\d.*$"
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)[-/., ]+(\d{4}|\d\d)")
_FORMATS = [
    "%Y %m %d",
    "%d %B %Y",
    "%d %b %Y",
    "%B %d %Y",
    "%b %d %Y",
    "%d %b %y",
    "%A %B %d %Y",
    "%A %d %B %Y",
]
_SPREADSHEET_ZERO, _UNIX_ZERO = date(1899, 12, 30), date(1970, 1, 1)


def parse_dates(cells: pa.ChunkedArray, order: str | None) -> pa.Array:
    """Null where a cell holds no date."""
    cells = pc.utf8_trim_whitespace(pc.replace_substring_regex(cells, _TIME_OF_DAY, ""))
    day_first = order == "dmy" if order else _is_day_first(cells.unique().drop_null().to_pylist())
    return for_each_distinct(cells, partial(_parse, day_first=day_first), pa.date32())


def _is_day_first(cells: list[str]) -> bool:
    matches = [match for cell in cells if (match := _DAY_AND_MONTH.fullmatch(cell))]
    unclear = [match for match in matches if int(match[1]) != int(match[3])]
    day_first, month_first = (any(int(match[place]) > 12 for match in unclear) for place in (1, 3))
    if day_first != month_first:
        return day_first
    if all(match[2] == "." for match in unclear):  # nobody writes month.day.year
        return True
    raise UserError(
        f"A date such as {unclear[0][0]!r} may have the day or the month first. Give --date-order dmy or mdy."
    )


def _parse(cell: str | None, day_first: bool) -> date | None:
    if not cell:
        return None
    with suppress(ValueError, OverflowError):
        if match := _DAY_AND_MONTH.fullmatch(cell):
            day, month = (match[1], match[3]) if day_first else (match[3], match[1])
            return datetime.strptime(f"{day} {month} {match[4]}", f"%d %m %{'Y' if match[4][2:] else 'y'}").date()
        return _from_number(float(cell))
    words = " ".join(re.sub(r"[-/.,]|(?<=\d)(st|nd|rd|th)\b", " ", cell).split()).replace("Sept ", "Sep ")
    for spelling in _FORMATS:
        with suppress(ValueError):
            return datetime.strptime(words, spelling).date()
    return None


def _from_number(value: float) -> date | None:
    """The ranges of a spreadsheet's days, of YYYYMMDD and of Unix time do not meet."""
    if 20_000 < value < 80_000:
        return _SPREADSHEET_ZERO + timedelta(int(value))
    if 19_000_000 < value < 21_000_000:
        return datetime.strptime(str(int(value)), "%Y%m%d").date()
    while value > 1e11:  # milli-, micro- or nanoseconds
        value = value / 1000 if value < 1e20 else 0
    return _UNIX_ZERO + timedelta(seconds=value) if value > 1e8 else None
