"""What `tune` may try, and how it chooses."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from recbench.core.errors import SettingError
from recbench.core.settings import Schema
from recbench.evaluation.metrics import METRICS, known_metric
from recbench.evaluation.splits import Fraction

MetricName = Annotated[str, AfterValidator(known_metric)]


class Tuning(Schema):
    metric: MetricName | None = Field(
        default=None, description="What `tune` optimizes; unset, the first of `metrics` that can"
    )
    validation: Fraction = Field(default=0.1, description="Share of the training set to choose on")
    trials: int = Field(default=20, ge=1, description="Most candidates in a search of ranges")
    at_once: int = Field(default=2, ge=1, description="Candidates that a search tries side by side")
    margin: float | None = Field(
        default=None,
        ge=0,
        description="End a search that trails the best tuned model by more than this share",
    )

    @field_validator("metric")
    @classmethod
    def _measures_quality(cls, name: str | None) -> str | None:
        if name and METRICS[name].descriptive:
            raise ValueError(
                f"{name} does not say which model is better. Try rmse or catalog_ndcg."
            )
        return name


class Interval(Schema):
    """Any number from `low` to `high`."""

    low: float
    high: float
    log: bool = Field(default=False, description="Search by ratios, and not by differences")

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if self.low >= self.high:
            raise SettingError(("high",), "should be above `low`.")
        if self.log and self.low <= 0:
            raise SettingError(("low",), "with `log`, it should be above 0.")
        return self


class Around(Schema):
    """Any number within a factor of the setting's default, which may depend on the data."""

    within: float = Field(gt=1, le=10**6)


type Choices = list[Any] | Interval | Around
type Space = dict[str, Choices]


def open_range(written: Any) -> Interval | Around | None:
    """None for anything else, such as a range with a step."""
    if not isinstance(written, Mapping) or "model" in written:
        return None
    if "within" in written:
        return Around.parse(written)
    return Interval.parse(written) if written.keys() & Interval.model_fields else None


def is_grid(space: Mapping[str, Any]) -> bool:
    """Whether it has only lists, so that every combination can be tried."""
    return all(isinstance(choices, list) for choices in space.values())


def are_numbers(values: list[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)
