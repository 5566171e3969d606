"""The schema of a config."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    SerializeAsAny,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from recbench.config.entries import Entry, require_few, several_values
from recbench.config.tuning import MetricName, Tuning
from recbench.contract.rating_predictor import predicts_ratings
from recbench.core.errors import SettingError
from recbench.core.phrases import suggestion
from recbench.core.settings import Schema
from recbench.data.spec import DatasetSpec
from recbench.evaluation.metrics import METRICS, Metric
from recbench.evaluation.splits import KFold, Split, parse_split

TIMES = ("fit_seconds", "predict_seconds")
_FILE_NAME = re.compile(r"\w[\w .+-]{0,99}")

OneOrMore = BeforeValidator(lambda value: several_values(value) or [value])
ModelEntry = Annotated[
    Entry,
    PlainValidator(Entry.parse, json_schema_input_type=dict[str, Any]),
    PlainSerializer(Entry.written),
]


class Figure(Schema):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    x: str = Field(description="A swept setting, top_n, or a metric")
    y: str = Field(description="A metric, fit_seconds or predict_seconds")
    title: str = Field(default="", description="Shown above the axes")
    models: list[str] | None = Field(default=None, description="The labels to draw; unset, all")


def _only_lists(models: Mapping[str, Entry]) -> bool:
    """True of every config that suits implicit feedback."""
    built = (model for entry in models.values() for model in entry.models())
    return not any(map(predicts_ratings, built))


def _usual_metrics(models: Mapping[str, Entry]) -> list[str]:
    return ["catalog_ndcg", "catalog_recall"] if _only_lists(models) else ["rmse", "mae"]


class Config(Schema):
    """One experiment."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    title: str = Field(default="", description="Heads the report")
    dataset: Annotated[DatasetSpec, Field(description="A name, a path, or how to read a file")]
    split: Annotated[SerializeAsAny[Split], BeforeValidator(parse_split)] = Field(
        default_factory=KFold, description="How test ratings are held out"
    )
    seed: int = Field(default=0, ge=0, description="Seeds the splits and the models")
    models: dict[str, ModelEntry] = Field(description="Each label's model and settings")
    metrics: Annotated[list[MetricName], OneOrMore] = Field(
        default_factory=lambda keys: _usual_metrics(keys.get("models", {})),
        description="What to measure. The first ranks the models. Unset, rmse and mae, or for list "
        "models alone catalog_ndcg and catalog_recall",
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

    @field_validator("metrics", "top_n")
    @classmethod
    def _distinct(cls, values: list[Any]) -> list[Any]:
        return list(dict.fromkeys(values))

    @field_validator("models", mode="wrap")
    @classmethod
    def _labelled(cls, written: Any, parse: ValidatorFunctionWrapHandler) -> dict[str, Entry]:
        """Entry by entry, so that a config far past the limit is refused before it is all read."""
        if not isinstance(written, Mapping) or not written:
            raise ValueError("should give each label its settings, as in `ALS: {model: als}`.")
        entries: dict[str, Entry] = {}
        for label, entry in written.items():
            if not str(label).strip() or not str(label).isprintable():
                raise SettingError((label,), "a label should be one line of text.")
            entries |= parse({str(label): entry})
            require_few(sum(entry.size() for entry in entries.values()), label)
        return entries

    @field_validator("figures")
    @classmethod
    def _names_are_files(cls, figures: dict[str, Figure] | None) -> dict[str, Figure] | None:
        names = [name.lower() for name in figures or {}]
        for name in figures or {}:
            if not _FILE_NAME.fullmatch(name) or names.count(name.lower()) > 1:
                advice = "Use letters, digits, - and _, and a name that no other figure has."
                raise SettingError((name,), f"this names a file in the results folder. {advice}")
        return figures

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        sizes = (entry.size(self.tuning.trials) for entry in self.models.values())
        require_few(self.split.count * sum(sizes), "split")
        for name, figure in (self.figures or {}).items():
            self._check_figure(name, figure)
        return self

    @cached_property
    def swept(self) -> list[str]:
        """The settings that get a column in the results."""
        return list(dict.fromkeys(name for entry in self.models.values() for name in entry.sweep))

    @cached_property
    def measured(self) -> list[Metric]:
        """The metrics asked for, and the coverages without which they could mislead."""
        names = list(self.metrics)
        # It costs a score for each test pair, which list models are otherwise spared.
        needs_pairs = self.predictions or not all(METRICS[name].needs_lists for name in names)
        if needs_pairs or not _only_lists(self.models):
            names.append("test_coverage")
        models = (model for entry in self.models.values() for model in entry.models())
        if any(predicts_ratings(model) and model.settings.fallback != "none" for model in models):
            names.append("unaided_coverage")
        return [METRICS[name] for name in dict.fromkeys(names)]

    def tuning_of(self, entry: Entry) -> Tuning:
        return self.tuning.model_copy(update=entry.tuning)

    def tuning_metric(self, entry: Entry) -> Metric:
        """Unless it is set, the first metric that applies to the model and says which is better."""
        if name := self.tuning_of(entry).metric:
            return METRICS[name]
        has_error = all(map(predicts_ratings, entry.models()))
        metrics = (METRICS[name] for name in [*self.metrics, "rmse", "catalog_ndcg"])
        return next(m for m in metrics if not m.descriptive and (has_error or m.kind != "error"))

    def _check_figure(self, name: str, figure: Figure) -> None:
        values = [*(metric.name for metric in self.measured), *TIMES]
        lengths = ["top_n"] if figure.y in METRICS and METRICS[figure.y].takes_top_n else []
        wanted = [("y", figure.y, values), ("x", figure.x, [*self.swept, *lengths, *values])]
        wanted += [("models", label, list(self.models)) for label in figure.models or []]
        for key, given, valid in wanted:
            if given not in valid:
                problem = f"this config has no '{given}' to draw. {suggestion(given, valid)}"
                raise SettingError(("figures", name, key), problem)
