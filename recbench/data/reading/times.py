"""Times as seconds since 1970, from numbers or from dates however they are written."""

import re

import numpy as np

from recbench.core.arrays import Floats, first
from recbench.core.errors import InputError
from recbench.data.reading.cells import BLANKS, Coded, Place, is_number
from recbench.data.reading.scans import Scan, as_number, connect, quoted

LATEST_SECOND = 1e11
SERIAL_DAYS = (25_569, 73_051)  # 1970 to 2100
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
# Any sign between the parts of a date has become a space. %y goes first, as %Y would take 24 AD.
_DAY_FIRST, _MONTH_FIRST = ("%d %m %y", "%d %m %Y"), ("%m %d %y", "%m %d %Y")
_UNAMBIGUOUS = ("%d %b %y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_YEAR_FIRST = ("%Y %m %d",)
_HOW_TO_READ = (
    "Set `date_format` (--date-format), such as %d/%m/%Y or %m/%d/%Y, "
    "or ignore times with `columns: {time: none}` (--columns time=none)."
)


def looks_like_time(cell: str) -> bool:
    return is_number(cell) or bool(re.match(r"\w{1,9}[-/., ]+\w{1,9}[-/., ]+[0-9]{2}", cell))


def from_numbers(times: Floats) -> Floats | None:
    """Seconds, from seconds or their thousandths and so on. None if there are no times at all."""
    known = np.isfinite(times)
    if not known.any():
        return None
    latest, unit = times.max(where=known, initial=0), 1.0
    while latest / unit > LATEST_SECOND:
        unit *= 1000
    return times if unit == 1 else times / unit


def from_serials(times: Floats) -> Floats:
    """Seconds, if these are the days since 1899 by which spreadsheets count dates."""
    if SERIAL_DAYS[0] <= times.min() and times.max() <= SERIAL_DAYS[1]:
        return np.rint((times - SERIAL_DAYS[0]) * 86_400)
    return times


def from_texts(column: Coded, place: Place, date_format: str | None) -> Floats | None:
    with connect() as connection:
        connection.register("texts", {"c0": np.array(column.labels, dtype=object)})
        scan = Scan(
            connection,
            "(SELECT c0::VARCHAR AS c0 FROM texts)",
            lambda code: place(int(np.argmax(column.codes == code))),
            InputError,
        )
        times = from_dates(scan, "c0", date_format)
    return None if times is None else times[column.codes]


def from_dates(scan: Scan, column: str, date_format: str | None) -> Floats | None:
    """Read a column in the one way that fits all its cells. Dates without a zone are UTC."""
    cell = f"trim({column})"
    scan.connection.execute("SET TimeZone = 'UTC'")
    blank = f"coalesce(lower({cell}), '') IN ({', '.join(map(quoted, BLANKS))})"
    failures = []
    for rivals in _readings(scan, cell, date_format):
        blanks, *readings = scan.arrays(blank, *map(as_number, rivals))
        failed = [first(~blanks & ~np.isfinite(times)) for times in readings]
        fitting = [times for times, entry in zip(readings, failed, strict=True) if entry is None]
        if fitting:
            if (entry := first(~blanks & (fitting[0] != fitting[-1]))) is not None:
                raise InputError(
                    f"{scan.place(entry)}: the date '{scan.cell(column, entry)}' may have the day "
                    f"or the month first.\n{_HOW_TO_READ}"
                )
            return from_numbers(fitting[0])
        failures += [entry for entry in failed if entry is not None]
    entry = max(failures)
    raise InputError(
        f"{scan.place(entry)}: {scan.cell(column, entry)!r:.60} is not a time, or is written "
        f"unlike the others.\n{_HOW_TO_READ}"
    )


def _readings(scan: Scan, cell: str, date_format: str | None) -> list[list[str]]:
    """SQL for each way to read the cell as seconds, in groups that may be mistaken for another."""
    if date_format:
        _check_format(scan, date_format)
        return [[f"epoch(try_strptime({cell}, {quoted(date_format)}))"]]
    spaced = f"regexp_replace({cell}, '[-/., ]+', ' ', 'g')"

    def written(dates: tuple[str, ...]) -> str:
        formats = [date + clock for date in dates for clock in _CLOCKS]
        return f"epoch(try_strptime({spaced}, {formats}))"

    year_first = f"regexp_matches({cell}, '^[0-9]{{4}}[-/.]')"
    iso = f"epoch(try_cast({cell} AS TIMESTAMPTZ))"
    return [
        [f"if({year_first}, coalesce({iso}, {written(_YEAR_FIRST)}), NULL)"],
        [cell],
        # Nobody writes the month first between dots.
        [written(_DAY_FIRST), f"if({cell} LIKE '%.%.%', NULL, {written(_MONTH_FIRST)})"],
        [written(_UNAMBIGUOUS)],
    ]


def _check_format(scan: Scan, date_format: str) -> None:
    import duckdb

    try:
        scan.connection.execute(f"SELECT try_strptime('', {quoted(date_format)})").fetchall()
    except duckdb.Error:
        raise InputError(f"date_format: '{date_format}' is not a format like %d/%m/%Y.") from None
