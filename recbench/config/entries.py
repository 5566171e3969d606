"""One entry under `models`: a model, with settings that are fixed, swept or tuned."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from itertools import product
from typing import Any, get_origin

from pydantic import Field

from recbench.core.errors import SettingError
from recbench.core.settings import Schema
from recbench.models import registry
from recbench.models.settings import described
from recbench.serving.served import Served

MAX_TRIALS = 10_000
"""The most combinations of settings and splits in one config."""
COLUMN_NAMES = {
    *("label", "split", "top_n", "metric", "value", "count", "low", "high", "splits", "threads"),
    *("user", "item", "rating", "prediction", "chosen", "by", "from", "to", "factor", "kept"),
}
Grid = dict[str, list[Any]]


class Range(Schema):
    """From one number to another, both included."""

    start: float = Field(alias="from")
    to: float
    step: float = Field(default=1, gt=0)

    def numbers(self) -> list[int | float]:
        start, end, step = (Decimal(str(number)) for number in (self.start, self.to, self.step))
        count = math.floor((end - start) / step) + 1
        if count < 1:
            raise SettingError((), "the range is empty: `to` is below `from`.")
        require_few(count)
        numbers = (start + place * step for place in range(count))
        return [int(number) if number == int(number) else float(number) for number in numbers]


def require_few(count: int, *key: str) -> None:
    if count > MAX_TRIALS:
        raise SettingError(
            key, f"this makes {count:,} fits, and the limit is {MAX_TRIALS:,}. Sweep fewer values."
        )


def several_values(value: Any) -> list[Any] | None:
    """The values of a list or a range. None for a single value."""
    if isinstance(value, Mapping) and "model" not in value:
        return Range.parse(value).numbers()
    if not isinstance(value, list | tuple | range):
        return None
    if not value:
        raise SettingError((), "the list is empty. Give at least one value.")
    require_few(len(value))
    return list(value)


def combinations(grid: Grid) -> list[dict[str, Any]]:
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


@dataclass(frozen=True)
class Entry:
    fixed: dict[str, Any]
    """`model`, and every setting that has one value, defaults included."""
    sweep: Grid
    tune: Grid

    @classmethod
    def parse(cls, written: Any) -> "Entry":
        if not isinstance(written := registry.long_form(written), Mapping):
            raise SettingError((), "should be settings that include `model`, as in {model: als}.")
        given = dict(written)
        to_tune = given.pop("tune", None) or {}
        if not isinstance(to_tune, Mapping):
            raise SettingError(("tune",), "should give each setting a list, as in {k: [10, 40]}.")
        model = registry.described_class(given)
        sweep = {k: values for k, v in given.items() if (values := _swept(model, k, v))}
        tune = _tuned(to_tune, given)
        require_few(math.prod(map(len, [*sweep.values(), *tune.values()])))
        first = given | {name: values[0] for name, values in (sweep | tune).items()}
        try:
            full = registry.build(first).description
            fixed = {key: full[key] for key in full if key not in sweep and key not in tune}
            return cls(fixed, _checked(first, sweep), _checked(first, tune))
        except SettingError as error:
            raise (error.within("tune") if error.key and error.key[0] in tune else error) from None

    @property
    def size(self) -> int:
        """How many trials it has on each split."""
        candidates = math.prod(map(len, self.tune.values())) if self.tune else 0
        return math.prod(map(len, self.sweep.values())) * (1 + candidates)

    def models(self) -> list[Served]:
        """A model for every combination of the swept and tuned settings."""
        return [registry.build(self.fixed | c) for c in combinations(self.sweep | self.tune)]

    def written(self) -> dict[str, Any]:
        """As a config gives it, with every default filled in."""
        return self.fixed | self.sweep | ({"tune": self.tune} if self.tune else {})


def _swept(model: type[Served], name: str, value: Any) -> list[Any] | None:
    field = model.Settings.model_fields.get(name)
    if field is None or get_origin(field.annotation) in (list, tuple):
        return None
    try:
        return several_values(value)
    except SettingError as error:
        raise error.within(name) from None


def _tuned(to_tune: Mapping[str, Any], given: Mapping[str, Any]) -> Grid:
    grid = {}
    for name, value in to_tune.items():
        try:
            if name in given:
                raise SettingError((), "it is both set and tuned. Keep one.")
            grid[name] = several_values(value) or [value]
        except SettingError as error:
            raise error.within("tune", name) from None
    return grid


def _checked(first: dict[str, Any], grid: Grid) -> Grid:
    """The grid with its values as the model reads them. Nested models keep their short form."""
    checked = {}
    for name, written in grid.items():
        read = [registry.build(first | {name: value}).description[name] for value in written]
        if len(set(map(repr, read))) < len(read):
            raise SettingError((name,), "the list repeats a value.")
        if name in COLUMN_NAMES:
            raise SettingError((name,), "the results have a column of this name. Rename it.")
        nested = isinstance(read[0], dict | list)
        checked[name] = json.loads(json.dumps(written, default=described)) if nested else read
    return checked
