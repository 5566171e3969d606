"""How numbers and recurring facts are spelled in every table, figure and page."""

from collections.abc import Sequence
from math import floor, isnan, log10
from typing import NamedTuple

from recbench.results.tables import Results


class Sheet(NamedTuple):
    """A table of plain text."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def data_name(results: Results) -> str:
    data = results.manifest.data
    return f"{data.name} (synthetic data)" if data.synthetic else data.name


def decimal(value: float, digits: int = 4) -> str:
    return "" if isnan(value) else f"{value:.{digits}f}"


def precise(value: float) -> str:
    """With four decimals, or more where a small scale needs them for three figures."""
    return decimal(value, max(4, digits_for(value) + 1) if value > 0 else 4)


def percent(share: float) -> str:
    """Without the sign. Only the whole is 100.0."""
    return decimal(100 * (min(share, 0.999) if share < 1 else share), 1)


def seconds(value: float) -> str:
    return decimal(value, 1 if value >= 10 else 2 if value >= 0.1 else 3)


def p_value(p: float) -> str:
    return "< 0.0001" if p < 0.0001 else decimal(p)


def digits_for(reach: float) -> int:
    """Decimals that give an interval's half-width two figures."""
    return min(12, max(0, 1 - floor(log10(reach)))) if reach > 0 else 4
