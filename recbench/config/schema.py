"""The schema of a config."""

import re
from collections.abc import Mapping
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal, Self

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
from recbench.config.presentation import Figure, TableLook
from recbench.config.tuning import MetricName, Tuning
from recbench.contract.rating_predictor import predicts_ratings
from recbench.core.errors import Key, SettingError
from recbench.core.phrases import suggestion
from recbench.core.settings import Schema
from recbench.data.spec import DatasetSpec
from recbench.evaluation.folds import TRAIN_SHARE
from recbench.evaluation.metrics import METRICS, Metric
from recbench.evaluation.splits import KFold, Split, parse_split

TIMES = ("fit_seconds", "predict_seconds")
_FILE_NAME = re.compile(r"\w[\w .+-]{0,99}")

OneOrMore = BeforeValidator(lambda value: several_values(value) or [value])
AnySplit = Annotated[SerializeAsAny[Split], BeforeValidator(parse_split)]
ModelEntry = Annotated[
    Entry,
    PlainValidator(Entry.parse, json_schema_input_type=dict[str, Any]),
    PlainSerializer(Entry.written),
]


class DatasetEntry(DatasetSpec):
    """One of several datasets, which may have its own split and threshold."""

    split: AnySplit | None = Field(default=None, description="In place of the config's")
    threshold: float | None = Field(default=None, description="In place of the config's")

    @property
    def spec(self) -> DatasetSpec:
        return DatasetSpec.parse(
            self.model_dump(exclude={"split", "threshold"}, exclude_unset=True)
        )


def _require_one_line(label: Any) -> None:
    if not str(label).strip() or not str(label).isprintable():
        raise SettingError((label,), "a label should be one line of text.")


def _only_lists(models: Mapping[str, Entry]) -> bool:
    """True of every config that suits implicit feedback."""
    built = (*entry.models() for entry in models.values())
    return not any(map(predicts_ratings, built))


def _usual_metrics(models: Mapping[str, Entry]) -> list[str]:
    return ["catalog_ndcg", "catalog_recall"] if _only_lists(models) else ["rmse", "mae"]


class Config(Schema):
    """One experiment."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    title: str = Field(default="", description="Heads the report")
    dataset: DatasetSpec | None = Field(
        default=None, description="A name, a path, or how to read a file"
    )
    datasets: dict[str, DatasetEntry] | None = Field(
        default=None, min_length=1, description="Several, by their labels, in place of `dataset`"
    )
    split: AnySplit = Field(default_factory=KFold, description="How test ratings are held out")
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
    reference: str | None = Field(
        default=None, description="The label that the others are tested against"
    )
    spread: Literal["interval", "deviation", "none"] = Field(
        default="interval",
        description="What ± and bands show: the users' interval or the splits' deviation",
    )
    predictions: bool = Field(default=False, description="Also write predictions.csv")
    per_user: bool = Field(default=False, description="Also write per_user.csv")
    lists: bool = Field(default=False, description="Also write lists.csv")
    timing: bool = Field(default=False, description="Fit one model at a time, and cache nothing")
    figures: dict[str, Figure] | None = Field(
        default=None, description="What to draw, by file name; unset, figures are chosen"
    )
    table: TableLook = Field(default_factory=TableLook, description="How the ranking is set")

    @field_validator("datasets", mode="before")
    @classmethod
    def _by_label(cls, written: Any) -> Any:
        """In a list, a dataset goes by its `label`, its name or its file's."""
        if isinstance(written, list):
            specs = [DatasetSpec.long_form(entry) for entry in written]
            labels = [
                s.get("label") or s.get("name") or Path(str(s.get("path"))).stem for s in specs
            ]
            if len(set(labels)) < len(labels):
                raise ValueError("two of these have one name. Give each a `label`.")
            written = dict(zip(labels, specs, strict=True))
        for label in written if isinstance(written, Mapping) else ():
            _require_one_line(label)
        return written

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
            _require_one_line(label)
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
        if (self.dataset is None) == (self.datasets is None):
            problem = (
                "this key is required." if self.dataset is None else "give this or `datasets`."
            )
            raise SettingError(("dataset",), problem)
        size = sum(entry.size(self.tuning.trials) for entry in self.models.values())
        require_few(size * sum(s.count * len(s.train_share or [1]) for s in self._splits), "split")
        if self.reference is not None:
            self._require_labels(("reference",), [self.reference])
            if self.models[self.reference].sweep:
                raise SettingError(
                    ("reference",), "this model has a sweep. Tune it, or fix its values."
                )
        self._require_labels(("table", "models"), self.table.models or [])
        for name, figure in (self.figures or {}).items():
            self._check_figure(name, figure)
        return self

    def on(self, label: str) -> Config:
        """The same experiment on one of its `datasets` alone."""
        entry = (self.datasets or {})[label]
        keys = {name: getattr(self, name) for name in type(self).model_fields}
        keys |= {"dataset": entry.spec.model_copy(update={"label": label}), "datasets": None}
        own = {"split": entry.split, "threshold": entry.threshold}
        keys |= {key: value for key, value in own.items() if value is not None}
        return Config.model_construct(None, **keys)

    @property
    def swept(self) -> dict[str, list[str]]:
        """For each label, what gets a column in the results."""
        shares = [TRAIN_SHARE] * any(split.train_share for split in self._splits)
        return {label: [*entry.sweep, *shares] for label, entry in self.models.items()}

    @property
    def _splits(self) -> list[Split]:
        return [entry.split or self.split for entry in (self.datasets or {}).values()] or [
            self.split
        ]

    @cached_property
    def measured(self) -> list[Metric]:
        """The metrics asked for, and the coverages without which they could mislead."""
        names = list(self.metrics)
        # It costs a score for each test pair, which list models are otherwise spared.
        needs_pairs = self.predictions or not all(METRICS[name].needs_lists for name in names)
        if needs_pairs or not _only_lists(self.models):
            names.append("test_coverage")
        models = (*entry.models() for entry in self.models.values())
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

    def _require_labels(self, key: Key, labels: list[str]) -> None:
        for label in (label for label in labels if label not in self.models):
            raise SettingError(
                key, f"this config has no '{label}'. {suggestion(label, self.models)}"
            )

    def _check_figure(self, name: str, figure: Figure) -> None:
        values = [*(metric.name for metric in self.measured), *TIMES]
        swept = list(dict.fromkeys(chain(*self.swept.values())))
        lengths = ["top_n"] if figure.y in METRICS and METRICS[figure.y].takes_top_n else []
        wanted = [("y", figure.y, values), ("x", figure.x, [*swept, *lengths, *values])]
        if figure.color:
            wanted = [
                ("color", figure.color, values),
                ("x", figure.x, swept),
                ("y", figure.y, swept),
            ]
        wanted += [("models", label, list(self.models)) for label in figure.models or []]
        for key, given, valid in wanted:
            if given not in valid:
                problem = f"this config has no '{given}' to draw. {suggestion(given, valid)}"
                raise SettingError(("figures", name, key), problem)
        for axis in "xy":
            if (
                getattr(figure, f"{axis}_log")
                and (getattr(figure, f"{axis}_limits") or [1])[0] <= 0
            ):
                raise SettingError(
                    ("figures", name, f"{axis}_limits"), "a log axis starts above 0."
                )
        axes, labels = {figure.x, figure.y}, figure.models or self.models
        mapped = [
            label
            for label in labels
            if {*self.swept[label]} - {TRAIN_SHARE} <= axes <= {*self.swept[label]}
        ]
        if figure.color and (len(mapped) != 1 or len(axes) < 2):
            problem = "a heat map shows one model that sweeps just these two. Name it in `models`."
            raise SettingError(("figures", name), problem)
