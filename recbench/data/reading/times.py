"""Times as seconds since 1970, from numbers or from dates however they are written."""

import re

import numpy as np

from recbench.core.arrays import Floats, first
from recbench.data.reading.cells import BLANKS
from recbench.data.reading.questions import DoubtError
from recbench.data.reading.tables import AS_NUMBER, TextTable, literal

LATEST_SECOND = 1e11
SERIAL_DAYS = (25_569, 73_051)  # 1970 to 2100, as spreadsheets count
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
# A zone such as BST is left out: it is Britain's to some, and Bangladesh's to others.
_YEAR_FIRST = r"(?i)\d{4}[-/.][^a-z]*(T[^a-z]*)?([AP]M|Z|(UTC|GMT)[-+:\d]*|\w+(/\w+)+)?"


def from_numbers(times: Floats, *, serials: bool = False) -> Floats | None:
    """Seconds, from seconds or their thousandths and so on. None if there are no times at all."""
    if not (known := np.isfinite(times)).any():
        return None
    earliest, latest, unit = np.nanmin(times), times.max(where=known, initial=0), 1.0
    if serials and SERIAL_DAYS[0] <= earliest and latest <= SERIAL_DAYS[1]:
        return np.rint((times - SERIAL_DAYS[0]) * 86_400)
    while latest / unit > LATEST_SECOND:
        unit *= 1000
    # Among milliseconds, those that look like recent seconds are seconds.
    return times if unit == 1 else np.where((times > 1e8) & (times < 1e10), times, times / unit)


def digits_format(times: Floats) -> str | None:
    """A format, if these numbers are dates: 20240131 fits it, and 31012024 gets a question."""
    ends = [f"{end.reduce(times, initial=np.nan):.0f}" for end in (np.fmin, np.fmax)]
    date = r"(19|20)\d\d[01]\d[0-3]\d(\d{4}|\d{6})?|[0-3]?\d{3}(19|20)\d\d"
    are_dates = all(re.fullmatch(date, end) for end in ends)
    return "%Y%m%d%H%M%S"[: max(6, len(ends[0]) - 2)] if are_dates else None


def from_dates(table: TextTable, column: str, date_format: str | None) -> Floats | None:
    """Read a column in the one way that fits all its cells. Dates without a zone are UTC."""
    cell, worst = f"trim({column})", 0
    table.run("SET TimeZone = 'UTC'")
    blank = f"coalesce(regexp_full_match({cell}, '{'|'.join(map(re.escape, BLANKS))}', 'i'), true)"
    for rivals in _readings(cell, date_format):
        blanks, *readings = table.arrays(blank, *map(AS_NUMBER.format, rivals))
        failed = [first(~blanks & ~np.isfinite(times)) for times in readings]
        if fitting := [times for times, row in zip(readings, failed, strict=True) if row is None]:
            if (row := first(~blanks & (fitting[0] != fitting[-1]))) is None:
                return from_numbers(fitting[0], serials=rivals == [cell])
            date = table.coded(column).text(row)
            problem = f"the date '{date}' may have the day or the month first. Set `date_format`."
            answers = ({"date_format": _format(date, *two)} for two in (("%d", "%m"), ("%m", "%d")))
            raise DoubtError(f"{table.place(row)}: {problem}", *answers)
        worst = max([worst, *filter(None, failed)])
    raise DoubtError(
        f"{table.place(worst)}: {table.coded(column).text(worst)!r:.60} is not a time, is unlike "
        "the others, or has a zone that should be an offset such as +0100.\n"
        "Correct it, set `date_format` (such as %d/%m/%Y), or ignore the times.",
        {"columns": "time=none"},
    )


def _readings(cell: str, date_format: str | None) -> list[list[str]]:
    """SQL for each way to read the cell as seconds, in groups that may be mistaken for another."""

    def written(*dates: str) -> str:
        spaced = f"regexp_replace({cell}, '[-/., ]+', ' ', 'g')"
        return f"epoch(try_strptime({spaced}, {[d + clock for d in dates for clock in _CLOCKS]}))"

    if date_format:
        return [[f"epoch(try_strptime({cell}, {literal(date_format)}))"]]
    year_first = f"regexp_full_match({cell}, '{_YEAR_FIRST}')"
    offset_joined = f"regexp_replace({cell}, ' ([-+])', '\\1')"
    iso = ", ".join(f"epoch(try_cast({text} AS TIMESTAMPTZ))" for text in (cell, offset_joined))
    # %y goes first, as %Y would take 24 AD. Nobody writes the month first between dots.
    month_first = f"if({cell} LIKE '%.%.%', NULL, {written('%m %d %y', '%m %d %Y')})"
    return [
        [f"if({year_first}, coalesce({iso}, {written('%Y %m %d')}), NULL)"],
        [cell],
        [written("%d %m %y", "%d %m %Y"), month_first],
        [written("%d %b %y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")],
    ]


def _format(date: str, *day_and_month: str) -> str:
    year, hour = "%Y" if re.search(r"\d{4}", date) else "%y", "%I" if date[-1] in "Mm" else "%H"
    codes = iter([*day_and_month, year, hour, "%M", "%S"])
    return re.sub(r"\d+", lambda _: next(codes), re.sub(r"(?i)[AP]M", "%p", date))
