"""The stored results of the thesis's experiments, as its claims ask for them."""

from collections.abc import Iterator, Mapping, Sequence
from math import isnan
from pathlib import Path
from typing import Any

import msgspec

from recbench.config.overrides import folder_name
from recbench.core.errors import InputError
from recbench.report.summaries import Measure, Summary, by_label, summaries_of
from recbench.results.manifest import StoredConfig, is_results
from recbench.results.tables import Results
from recbench.thesis.folders import Folders, shipped_config

SVDS, NEWER, CLASSIC = ("SVD", "SVD SF"), ("JMSD", "SING"), ("COS", "CORR", "MSD")
KNNS = (*CLASSIC, *NEWER)
ROBUSTNESS = "robustness"
MAE = Measure("user_mae")
_PRESENTATION = ("title", "figures", "predictions", "per_user", "lists", "table", "spread")


class NotMeasuredError(Exception):
    """A claim needs something that the results lack. The message says what, and what to run."""


class Thesis:
    """The runs under `folder`. With `overrides`, only those that were made with them."""

    def __init__(self, folder: Path, overrides: Sequence[str] = ()) -> None:
        self.folders = Folders(folder, overrides)
        self.page = self.folders.parent / f"{folder_name('claims', self.folders.overrides)}.md"
        self.runs = {name: Results.read(path) for name, path in self.folders.chosen.items()}
        on_many_splits = self.folders.parent / folder_name(ROBUSTNESS, self.folders.overrides)
        self.robustness = Results.read(on_many_splits) if is_results(on_many_splits) else None
        if not (self.runs or self.robustness):
            advice = self.folders.advice(next(iter(self.folders.rivals), "mae"))
            raise InputError(f"{folder}: no results of the thesis's to judge here. {advice}")
        self._summaries = {name: by_label(summaries_of(run)) for name, run in self.runs.items()}

    def lacks(self, config: str, what: str) -> NotMeasuredError:
        return NotMeasuredError(f"{config} has no {what}. {self.folders.advice(config)}")

    def run(self, config: str) -> Results:
        if config not in self.runs:
            raise self.lacks(config, "results to judge")
        return self.runs[config]

    def sweep(self, config: str, label: str, *needed: Measure) -> list[Summary]:
        """A label's variants. One that failed could have changed a verdict, so none may have."""
        self.run(config)
        if not (summaries := self._summaries[config].get(label)):
            raise self.lacks(config, f"label {label}")
        for summary in summaries:
            for measure in needed:
                if isnan(summary.estimate(measure).value):
                    raise self.lacks(config, f"{measure.title} for {summary.name}")
        return summaries

    def best(self, config: str, label: str, measure: Measure) -> Summary:
        return min(self.sweep(config, label, measure), key=lambda summary: summary.loss(measure))

    def along(self, config: str, label: str, setting: str, measure: Measure) -> dict[Any, Summary]:
        """A label's variants by their value of the one setting that it sweeps, smallest first."""
        summaries = self.sweep(config, label, measure)
        if list(summaries[0].swept) != [setting] or any(
            None in s.swept.values() for s in summaries
        ):
            raise self.lacks(config, f"sweep of {setting} alone for {label}")
        return {s.swept[setting]: s for s in sorted(summaries, key=lambda s: s.swept[setting])}

    def departures(self) -> Iterator[str]:
        """A sentence for each way in which these are not the experiments as shipped."""
        configs_with: dict[str, list[str]] = {}
        runs = self.runs | ({ROBUSTNESS: self.robustness} if self.robustness else {})
        for name, results in runs.items():
            shipped = msgspec.convert(shipped_config(name).model_dump(mode="json"), StoredConfig)
            if changed := list(_changed(*msgspec.to_builtins([shipped, results.manifest.config]))):
                more = f" and {len(changed) - 6} more" * (len(changed) > 6)
                configs_with.setdefault(", ".join(changed[:6]) + more, []).append(name)
            if results.failures:
                yield f"Fits that failed in {name}: {len(results.failures)}."
        for keys, names in configs_with.items():
            yield f"Changed from the shipped config in {', '.join(names)}: {keys}."
        if len({results.manifest.data.sha256 for results in self.runs.values()}) > 1:
            yield "The experiments did not all use the same data."
        if "timing" in self.runs and any(r["threads"] != 1 for r in self.runs["timing"].timings):
            yield "timing ran on several threads, and the thesis timed one (--jobs 1)."


def _changed(shipped: Mapping[str, Any], used: Mapping[str, Any], at: str = "") -> Iterator[str]:
    for key in {**shipped, **used}:
        ours, theirs = shipped.get(key), used.get(key)
        if isinstance(ours, Mapping) and isinstance(theirs, Mapping):
            yield from _changed(ours, theirs, f"{at}{key}.")
        elif ours != theirs and at + key not in _PRESENTATION:
            yield at + key
