"""The stored results of the thesis's experiments, as its claims ask for them."""

import shlex
from collections.abc import Iterator, Mapping
from importlib.resources import as_file, files
from math import isnan
from pathlib import Path
from typing import Any

import msgspec

from recbench.config.source import ConfigSource
from recbench.core.errors import InputError
from recbench.report.summaries import Measure, Summary, by_label, summaries_of
from recbench.results.manifest import is_results
from recbench.results.tables import Results

CONFIGS = ("mae", "factors", "coverage", "precision_recall", "timing", "regularization")
SVDS, NEWER, CLASSIC = ("SVD", "SVD SF"), ("JMSD", "SING"), ("COS", "CORR", "MSD")
KNNS = (*CLASSIC, *NEWER)
MAE = Measure("user_mae")
_PRESENTATION = ("title", "figures", "predictions")


class NotMeasuredError(Exception):
    """A claim needs something that the results lack. The message says what, and what to run."""


class Thesis:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.runs = {n: Results.read(folder / n) for n in CONFIGS if is_results(folder / n)}
        if not self.runs:
            raise InputError(
                f"{folder}: none of the thesis's experiments has results here. Name the folder "
                f"that holds mae/, factors/ and the rest, or start with `{self.command('mae')}`."
            )
        self._summaries = {name: by_label(summaries_of(run)) for name, run in self.runs.items()}

    def command(self, config: str) -> str:
        words = ["recbench", "run", f"configs/{config}.yaml"]
        words += ["--jobs", "1"] * (config == "timing")
        words += ["--out", self.folder.as_posix()] * (self.folder.name != "results")
        return shlex.join(words)

    def lacks(self, config: str, what: str) -> NotMeasuredError:
        return NotMeasuredError(f"{config} has no {what}. Run: {self.command(config)}")

    def run(self, config: str) -> Results:
        if config not in self.runs:
            raise self.lacks(config, "results")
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
        for name, results in self.runs.items():
            with as_file(files("recbench.configs") / f"{name}.yaml") as path:
                shipped = ConfigSource(path).config.model_dump(mode="json")
            if changed := list(_changed(shipped, msgspec.to_builtins(results.manifest.config))):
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
