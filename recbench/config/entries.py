"""One entry under `models`: a model, with settings that are fixed, swept or tuned."""

import inspect
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import product
from typing import Any, get_origin

from pydantic import Field

from recbench.config.tuning import Around, Space, Tuning, is_grid, open_range
from recbench.core.dotted import value_at, with_values
from recbench.core.errors import SettingError
from recbench.core.phrases import suggestion
from recbench.core.settings import Schema
from recbench.models import registry
from recbench.models.settings import described
from recbench.serving.served import Served

MAX_TRIALS = 10_000
"""The most combinations of settings and splits in one config."""
COLUMN_NAMES = {
    *("label", "split", "top_n", "metric", "value", "count", "low", "high", "splits", "threads"),
    *("user", "item", "rating", "prediction", "chosen", "by", "from", "to", "factor", "kept"),
    *("dataset", "train_share", "deviation"),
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
    tune: Space
    tuning: dict[str, Any]
    """The keys of the config's `tuning` that this model sets for itself."""

    @classmethod
    def parse(cls, written: Any) -> Entry:
        if not isinstance(written := registry.long_form(written), Mapping):
            raise SettingError((), "should be settings that include `model`, as in {model: als}.")
        given = dict(written)
        to_tune, model = given.pop("tune", None) or {}, registry.described_class(given)
        tuning = {} if "tuning" in model.Settings.model_fields else _own_tuning(given)
        sweep = {k: values for k, v in given.items() if (values := _swept(model, k, v))}
        first = given | {name: values[0] for name, values in sweep.items()}
        space = _tuned(_own_space(first) if to_tune == "auto" else to_tune, given)
        for name in space:
            if "." in name and (outer := name.partition(".")[0]) in sweep | space:
                raise SettingError(
                    ("tune", name), f"{outer} has several values. Give each a label."
                )
        grid = _corners(space)
        require_few(math.prod(map(len, (sweep | grid if is_grid(space) else sweep).values())))
        try:
            first = _with_first(first, grid)
            full = registry.build(first).description
            fixed = {key: full[key] for key in full if key not in sweep and key not in space}
            _check_defaults(full, space)
            lists = {k: v for k, v in _checked(first, grid).items() if isinstance(space[k], list)}
            return cls(fixed, _checked(first, sweep), space | lists, tuning)
        except SettingError as error:
            raise (error.within("tune") if error.key and error.key[0] in space else error) from None

    def size(self, trials: int = 0) -> int:
        """How many trials it has on each split, if a search has `trials` unless it says."""
        candidates = self.tuning.get("trials", trials)
        if is_grid(self.tune):
            candidates = math.prod(map(len, _corners(self.tune).values())) if self.tune else 0
        return int(math.prod(map(len, self.sweep.values())) * (1 + candidates))

    def models(self) -> list[Served]:
        """A model for each combination of a sweep and a grid, and for each choice of a search."""
        grid = _corners(self.tune)
        if is_grid(self.tune):
            tuned = combinations(grid)
        else:
            first = {name: values[0] for name, values in grid.items()}
            tuned = [first, *(first | {name: v} for name in grid for v in grid[name][1:])]
        settings = product(combinations(self.sweep), tuned)
        return [registry.build(with_values(self.fixed, swept | each)) for swept, each in settings]

    def written(self) -> dict[str, Any]:
        """As a config gives it, with every default filled in."""
        tune = {k: v if isinstance(v, list) else v.model_dump() for k, v in self.tune.items()}
        choosing = {"tune": tune, "tuning": self.tuning}
        return self.fixed | self.sweep | {key: value for key, value in choosing.items() if value}


def _own_tuning(given: dict[str, Any]) -> dict[str, Any]:
    try:
        return Tuning.parse(given.pop("tuning", None) or {}).model_dump(exclude_unset=True)
    except SettingError as error:
        raise error.within("tuning") from None


def _own_space(given: Mapping[str, Any]) -> dict[str, Any]:
    """The model's search space, without the settings that the user has given."""
    # Only a space that depends on the settings needs a model, which a required one would prevent.
    space: Any = inspect.getattr_static(registry.described_class(given), "search_space")
    if isinstance(space, property | cached_property):
        space = registry.build(given).search_space
    if space is None:
        raise SettingError(
            ("tune",),
            f"{given['model']} has no `search_space` for auto. Give it one, or say what to try, "
            "as in {rate: {low: 0.001, high: 0.1, log: true}}.",
        )
    return {name: choices for name, choices in space.items() if not _is_given(name, given)}


def _is_given(name: str, given: Mapping[str, Any]) -> bool:
    try:
        value_at(given, name)
    except LookupError:
        return False
    return True


def _is_setting(name: str, description: Mapping[str, Any]) -> bool:
    """Unlike `weights.0`, which is a part of one."""
    return _is_given(name, description) and not name.rpartition(".")[2].isdecimal()


def _swept(model: type[Served], name: str, value: Any) -> list[Any] | None:
    field = model.Settings.model_fields.get(name)
    if field is None or get_origin(field.annotation) in (list, tuple):
        return None
    try:
        if open_range(value):
            raise SettingError((), "a range with no step is for a search. Put it under `tune`.")
        return several_values(value)
    except SettingError as error:
        raise error.within(name) from None


def _tuned(to_tune: Any, given: Mapping[str, Any]) -> Space:
    if not isinstance(to_tune, Mapping):
        advice = "should be auto, or give each setting a list or a range, as in {k: [10, 40]}."
        raise SettingError(("tune",), advice)
    space: Space = {}
    for name, value in to_tune.items():
        try:
            if name in given:
                raise SettingError((), "it is both set and tuned. Keep one.")
            space[str(name)] = open_range(value) or several_values(value) or [value]
        except SettingError as error:
            raise error.within("tune", name) from None
    return space


def _corners(space: Space) -> Grid:
    """The values that are known without data: those of lists, and the ends of intervals."""
    return {
        name: choices if isinstance(choices, list) else [choices.low, choices.high]
        for name, choices in space.items()
        if not isinstance(choices, Around)
    }


def _with_first(given: dict[str, Any], grid: Grid) -> dict[str, Any]:
    """With the first value of each setting in the grid, those of nested models included."""
    plain = {name: values[0] for name, values in grid.items() if "." not in name}
    settings = registry.build(given | plain).description
    for name in grid.keys() - plain:
        if not _is_setting(name, settings):
            raise SettingError((name,), "no nested model has this setting.")
    return with_values(settings, {name: values[0] for name, values in grid.items()})


def _checked(first: dict[str, Any], grid: Grid) -> Grid:
    """The grid with its values as the model reads them. Nested models keep their short form."""
    checked = {}
    for name, written in grid.items():
        built = (registry.build(with_values(first, {name: value})) for value in written)
        read = [value_at(model.description, name) for model in built]
        if len(set(map(repr, read))) < len(read):
            raise SettingError((name,), "the list repeats a value.")
        if name in COLUMN_NAMES:
            raise SettingError((name,), "the results have a column of this name. Rename it.")
        nested = isinstance(read[0], dict | list)
        checked[name] = json.loads(json.dumps(written, default=described)) if nested else read
    return checked


def _check_defaults(settings: Mapping[str, Any], space: Space) -> None:
    for name in (name for name, choices in space.items() if isinstance(choices, Around)):
        if not _is_setting(name, settings):
            raise SettingError((name,), f"unknown key. {suggestion(name, settings)}")
