"""One tuned setting as a search sees it: places along a line, and the value at each."""

import math
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from pydantic.fields import FieldInfo

from recbench.config.tuning import Around, Choices, are_numbers
from recbench.contract.training import suited_settings
from recbench.core.dotted import value_at, with_values
from recbench.core.errors import SettingError
from recbench.evaluation.folds import FoldKey, Folds
from recbench.experiment.plan import Variant
from recbench.models import registry

type Tuned = dict[str, Any]

DIGITS = 3
RUNGS = 8


@dataclass(frozen=True)
class Axis:
    """A place is a position in a list, or lies from 0 to 1 in a range."""

    name: str
    variant: Variant
    folds: Folds
    fold: FoldKey

    @property
    def choices(self) -> Choices:
        choices = self.variant.tune[self.name]
        return sorted(choices) if isinstance(choices, list) and self.is_ordered else choices

    @property
    def is_ordered(self) -> bool:
        choices = self.variant.tune[self.name]
        return not isinstance(choices, list) or are_numbers(choices)

    def usual_place(self) -> float:
        """Where the default lies, or else the middle."""
        if isinstance(choices := self.choices, Around):
            return 0.5
        usual = self._field.get_default()
        if isinstance(choices, list):
            return choices.index(usual) if usual in choices else (len(choices) - 1) // 2
        if not are_numbers([usual]) or not choices.low <= usual <= choices.high:
            return 0.5
        ends = np.array([usual, choices.low, choices.high])
        usual, low, high = np.log(ends) if choices.log else ends
        return float((usual - low) / (high - low))

    def value_at(self, place: float, chosen: Tuned) -> Any:
        """A number has few digits, so that tables can show it. `chosen` may move a default."""
        if isinstance(choices := self.choices, list):
            return choices[int(place)]
        is_whole = int in (kind := self._field.annotation, *get_args(kind))
        if isinstance(choices, Around):
            value = self._usual(chosen) * choices.within ** (2 * place - 1)
            return max(1, round(value)) if is_whole else _rounded(value, value)
        low, high = choices.low, choices.high
        value = low * (high / low) ** place if choices.log else low + place * (high - low)
        size = min(value, high - low) if choices.log else high - low
        return round(value) if is_whole else min(max(_rounded(value, size), low), high)

    def ladder(self) -> list[Any]:
        """Rising values, for a setting whose smaller ones come free with a fit."""
        if isinstance(choices := self.choices, list):
            return choices
        return sorted({self.value_at(place, {}) for place in np.linspace(0, 1, RUNGS).tolist()})

    def _usual(self, chosen: Tuned) -> float:
        if (usual := self._field.default) is None:
            model, train = registry.build(self._owner(chosen)), self.folds.shared(self.fold).train
            usual = suited_settings(model, train).get(self.name.rpartition(".")[2])
        if not isinstance(usual, int | float) or usual <= 0:
            advice = "its default is no number above 0. Give a `low` and a `high`."
            raise SettingError(("tune", self.name), advice)
        return float(usual)

    @property
    def _field(self) -> FieldInfo:
        fields = registry.described_class(self._owner({})).Settings.model_fields
        return fields[self.name.rpartition(".")[2]]

    def _owner(self, chosen: Tuned) -> Any:
        """The description of the model, perhaps a nested one, that has this setting."""
        settings = with_values(self.variant.fixed | self.variant.swept_settings, chosen)
        path = self.name.rpartition(".")[0]
        return value_at(settings, path) if path else settings


def _rounded(value: float, size: float) -> float:
    return round(value, DIGITS - 1 - math.floor(math.log10(size)))
