"""The schema of a config."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    SerializeAsAny,
    field_validator,
    model_validator,
)

from recbench.core.errors import SettingError, suggestion
from recbench.core.settings import Schema
from recbench.datasets.spec import DatasetSpec
from recbench.evaluation.metrics import METRICS, Metric, known_metric
from recbench.evaluation.splits import Fraction, KFold, Split, parse_split
from recbench.experiment.sweeps import Entry, listed, require_few

TIMES = ("fit_seconds", "predict_seconds")
_FILE_NAME = re.compile(r"\w[\w .+-]{0,99}")

MetricName = Annotated[str, AfterValidator(known_metric)]
OneOrMore = BeforeValidator(lambda value: listed(value) or [value])


class Tuning(Schema):
    metric: MetricName = Field(default="rmse", description="What `tune` optimizes")
    validation: Fraction = Field(default=0.1, description="Share of the training set to choose on")

    @field_validator("metric")
    @classmethod
    def _measures_quality(cls, name: str) -> str:
        if METRICS[name].descriptive:
            raise ValueError(f"{name} does not say which model is better. Try rmse.")
        return name


class Figure(Schema):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    x: str = Field(description="A swept setting, top_n, or a metric")
    y: str = Field(description="A metric, fit_seconds or predict_seconds")
    title: str = Field(default="", description="Shown above the axes")
    models: list[str] | None = Field(default=None, description="The labels to draw; unset, all")


class Config(Schema):
    """One experiment."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    title: str = Field(default="", description="Heads the report")
    dataset: Annotated[DatasetSpec, Field(description="A name, a path, or how to read a file")]
    split: Annotated[SerializeAsAny[Split], BeforeValidator(parse_split)] = Field(
        default_factory=KFold, description="How test ratings are held out"
    )
    seed: int = Field(default=0, ge=0, description="Seeds the splits and the models")
    models: dict[str, dict[str, Any]] = Field(description="Each label's model and settings")
    metrics: Annotated[list[MetricName], OneOrMore] = Field(
        default=["rmse", "mae"], description="What to measure. The first ranks the models"
    )
    top_n: Annotated[list[Annotated[int, Field(ge=1, le=10**6)]], OneOrMore] = Field(
        default=[10], description="List lengths"
    )
    threshold: float | None = Field(
        default=None, description="Lowest relevant rating; unset, three quarters up the scale"
    )
    tuning: Tuning = Field(default_factory=Tuning, description="How `tune` chooses")
    predictions: bool = Field(default=False, description="Also write predictions.csv")
    timing: bool = Field(default=False, description="Fit one model at a time, and cache nothing")
    figures: dict[str, Figure] | None = Field(
        default=None, description="What to draw, by file name; unset, figures are chosen"
    )

    @field_validator("dataset", mode="before")
    @classmethod
    def _dataset(cls, value: Any) -> DatasetSpec:
        return DatasetSpec.of(value)

    @field_validator("tuning", mode="before")
    @classmethod
    def _tuning(cls, value: Any) -> Any:
        return Tuning.parse(value) if isinstance(value, Mapping) else value

    @field_validator("metrics", "top_n")
    @classmethod
    def _distinct(cls, values: list[Any]) -> list[Any]:
        return list(dict.fromkeys(values))

    @field_validator("models", mode="before")
    @classmethod
    def _models(cls, written: Any) -> dict[str, Any]:
        if not isinstance(written, Mapping) or not written:
            raise ValueError("should give each label its settings, as in `ALS: {model: als}`.")
        entries: dict[str, Entry] = {}
        for label, settings in written.items():
            try:
                if not str(label).strip() or not str(label).isprintable():
                    raise SettingError((), "a label should be one line of text.")
                entries[str(label)] = Entry.parse(settings)
                require_few(sum(entry.size for entry in entries.values()))
            except SettingError as error:
                raise error.within(label) from None
        return {label: entry.written() for label, entry in entries.items()}

    @field_validator("figures", mode="before")
    @classmethod
    def _figures(cls, written: Any) -> Any:
        if not isinstance(written, Mapping):
            return written
        names = [str(name).lower() for name in written]
        for name in written:
            if not _FILE_NAME.fullmatch(str(name)) or names.count(str(name).lower()) > 1:
                advice = "Use letters, digits, - and _, and a name that no other figure has."
                raise SettingError((name,), f"this names a file in the results folder. {advice}")
        return {n: Figure.parse(f, n) if isinstance(f, Mapping) else f for n, f in written.items()}

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        try:
            require_few(self.split.count * sum(entry.size for entry in self.entries.values()))
        except SettingError as error:
            raise error.within("split") from None
        for label, entry in self.entries.items():
            self._check_rankers(label, entry)
        for name, figure in (self.figures or {}).items():
            self._check_figure(name, figure)
        return self

    @cached_property
    def entries(self) -> dict[str, Entry]:
        return {label: Entry.parse(written) for label, written in self.models.items()}

    @cached_property
    def swept(self) -> list[str]:
        """The settings that get a column in the results."""
        return list(dict.fromkeys(name for entry in self.entries.values() for name in entry.sweep))

    @cached_property
    def measured(self) -> list[Metric]:
        """The metrics asked for, and the coverages without which they could mislead."""
        names = [*self.metrics, "test_coverage"]
        models = (model for entry in self.entries.values() for model in entry.models())
        if any(model.settings.fallback != "none" for model in models):
            names.append("unaided_coverage")
        return [METRICS[name] for name in dict.fromkeys(names)]

    def _check_rankers(self, label: str, entry: Entry) -> None:
        if not any(model.ranks_only for model in entry.models()):
            return
        refusal = "this model only ranks, and has no error to measure."
        if all(METRICS[name].kind == "error" for name in self.metrics):
            raise SettingError(("models", label), f"{refusal} Add a metric such as catalog_ndcg.")
        if entry.tune and METRICS[self.tuning.metric].kind == "error":
            raise SettingError(("models", label, "tune"), f"{refusal} Set tuning.metric.")

    def _check_figure(self, name: str, figure: Figure) -> None:
        values = [*(metric.name for metric in self.measured), *TIMES]
        lengths = ["top_n"] if figure.y in METRICS and METRICS[figure.y].takes_top_n else []
        wanted = [("y", figure.y, values), ("x", figure.x, [*self.swept, *lengths, *values])]
        wanted += [("models", label, list(self.models)) for label in figure.models or []]
        for key, given, valid in wanted:
            if given not in valid:
                problem = f"this config has no '{given}' to draw. {suggestion(given, valid)}"
                raise SettingError(("figures", name, key), problem)
