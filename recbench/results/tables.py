"""A run's results, and their stored form: the manifest and a CSV file per table."""

from collections import defaultdict
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from io import StringIO
from math import isclose
from pathlib import Path
from statistics import fmean
from typing import Any, TextIO

import msgspec

from recbench.core.errors import InputError
from recbench.core.files import expanded
from recbench.core.formats import FORMAT
from recbench.core.table import Row, Table, as_text, from_text, read_csv
from recbench.evaluation.metrics import METRICS
from recbench.results.best_settings import best_settings
from recbench.results.manifest import Manifest, checksum

MAX_COMPARED = 24
"""With more variants than this, only the models that sweep nothing are compared in pairs."""

# `*` stands for a column per swept setting, and `**` for one per swept or tuned setting.
COLUMNS = {
    "metrics": "label model split * top_n metric value count",
    "timings": "label model split * fit_seconds predict_seconds threads",
    "summary": "label model * top_n metric value low high splits",
    "factors": "label model split * factor epochs_run singular_value kept",
    "tuning": "label model split ** metric value chosen",
    "comparisons": "top_n metric first second difference low high p_value p_holm users",
    "breakdown": "label model * by from to count mae rmse",
    "examples": "label model of of_title rank item title",
}
PREDICTION_COLUMNS = "label split * user item rating prediction"
TEXT_COLUMNS = {
    *("label", "model", "metric", "first", "second", "by", "user", "item"),
    *("of", "of_title", "title"),
}
NUMBER_COLUMNS = {"value", "low", "high", "count", "splits", "fit_seconds", "predict_seconds"}
ALWAYS_WRITTEN = ("metrics", "timings", "summary")


def variant_name(label: str, swept: Mapping[str, Any]) -> str:
    """How tables name a label at one value of each swept setting."""
    values = ", ".join(f"{name}={as_text(value)}" for name, value in swept.items())
    return f"{label} ({values})" if swept else label


@dataclass(frozen=True, repr=False)
class Results:
    """A run's manifest and tables. A table is a list of dicts, with None for an empty cell."""

    manifest: Manifest
    metrics: list[Row] = field(default_factory=list)
    timings: list[Row] = field(default_factory=list)
    summary: list[Row] = field(default_factory=list)
    factors: list[Row] = field(default_factory=list)
    tuning: list[Row] = field(default_factory=list)
    comparisons: list[Row] = field(default_factory=list)
    breakdown: list[Row] = field(default_factory=list)
    examples: list[Row] = field(default_factory=list)
    predictions_csv: Path | str = field(default="", compare=False)
    """The file, or its text if there is no folder."""

    @cached_property
    def predictions(self) -> list[Row]:
        """Read when first asked for, since they may be millions. Empty without `predictions`."""
        if isinstance(source := self.predictions_csv, Path):
            return _read_table(source.parent, "predictions", self.manifest)
        return _rows(StringIO(source, newline=""), _columns(self.manifest, "predictions"))

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name}: {len(getattr(self, name))} rows" for name in COLUMNS)
        return f"Results({sizes})"

    @property
    def failures(self) -> list[str]:
        """A sentence for each fit that failed."""
        return [
            f"{fit.label} {fit.settings}".rstrip()
            + f" failed on the {fit.stage} part of split {fit.split}: {fit.error}"
            for fit in self.manifest.failed_fits
        ]

    def swept(self, row: Row) -> dict[str, Any]:
        """The values in `row` of the settings that its label sweeps."""
        return {name: row[name] for name in self.manifest.swept[row["label"]]}

    def name(self, row: Row) -> str:
        return variant_name(row["label"], self.swept(row))

    def write_tables(self, folder: Path) -> None:
        for name in COLUMNS:
            if (rows := getattr(self, name)) or name in ALWAYS_WRITTEN:
                with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
                    Table.from_rows(rows, _columns(self.manifest, name)).write_csv(file)

    @classmethod
    def of(cls, manifest: Manifest, tables: Mapping[str, list[Row]]) -> "Results":
        """With each cell as its file will hold it, so that reading the folder gives the same."""
        stored: dict[str, Any] = {}
        for name, rows in tables.items():
            columns = _columns(manifest, name)
            stored[name] = [{c: _cell(c, as_text(row.get(c))) for c in columns} for row in rows]
        return cls(manifest, **stored)._with_best_settings()

    @classmethod
    def read(cls, folder: str | Path) -> "Results":
        """The results in a folder that `recbench run` wrote, in this release or an earlier one."""
        folder, manifest = expanded(folder), Manifest.read(expanded(folder))
        names = [name for name in COLUMNS if f"{name}.csv" in manifest.files]
        stored: dict[str, Any] = {name: _read_table(folder, name, manifest) for name in names}
        if manifest.config.predictions:
            stored["predictions_csv"] = folder.resolve() / "predictions.csv"
        results = cls(manifest, **stored)
        return results._from_format_1(folder) if manifest.format == 1 else results

    def _from_format_1(self, folder: Path) -> "Results":
        """What format 1 does not store follows from its tables, once they are seen to agree."""
        _require_agreement(self, folder)
        errors = {self.name(row) for row in self.summary if METRICS[row["metric"]].kind == "error"}
        names = {self.name(row): row["model"] for row in self.summary}
        rankers = [n for n in names if names[n] == "popularity" or (errors and n not in errors)]
        manifest = msgspec.structs.replace(self.manifest, rankers=rankers)
        return replace(self, manifest=manifest)._with_best_settings()

    def _with_best_settings(self) -> "Results":
        best = best_settings(self.manifest, self.tuning)
        manifest = msgspec.structs.replace(self.manifest, format=FORMAT, best_settings=best)
        return replace(self, manifest=manifest)


def _columns(manifest: Manifest, table: str) -> list[str]:
    swept = [name for names in manifest.swept.values() for name in names]
    tuned = [name for label in manifest.config.models for name in manifest.config.tuned(label)]
    meaning = {"*": swept, "**": swept + tuned}
    words = (PREDICTION_COLUMNS if table == "predictions" else COLUMNS[table]).split()
    return list(dict.fromkeys(name for word in words for name in meaning.get(word, [word])))


def _cell(column: str, text: str) -> Any:
    return text if column in TEXT_COLUMNS else from_text(text)


def _rows(file: TextIO, columns: list[str]) -> list[Row]:
    return [{name: _cell(name, row[name]) for name in columns} for row in read_csv(file)]


def _read_table(folder: Path, table: str, manifest: Manifest) -> list[Row]:
    path, columns = folder / f"{table}.csv", _columns(manifest, table)
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = _rows(file, columns)
        # Format 1 has no checksums.
        is_intact = not manifest.checksums or checksum(path) == manifest.checksums.get(path.name)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Run again.") from None
    except (KeyError, ValueError, AttributeError):
        raise InputError(f"{path}: it should have the columns {','.join(columns)}.") from None
    names: dict[str, Container[str]] = {"label": manifest.swept, "metric": METRICS}
    for line, row in enumerate(rows, start=2):
        for column, cell in row.items():
            is_text = column in NUMBER_COLUMNS and isinstance(cell, str)
            if is_text or (column in names and cell not in names[column]):
                raise InputError(
                    f"{path}, line {line}: '{cell}' is not a valid {column}. "
                    "Restore the file, or run its config again."
                )
    if not is_intact:
        raise _damaged(path)
    return rows


def _require_agreement(results: Results, folder: Path) -> None:
    """Each row of the summary should be the mean of its splits, and no split should lack one."""
    values = defaultdict(list)
    for row in results.metrics:
        values[results.name(row), row["top_n"], row["metric"]].append(row["value"])
    for row in results.summary:
        splits = values.pop((results.name(row), row["top_n"], row["metric"]), [])
        whole = len(splits) == results.manifest.protocol.splits and None not in splits
        agrees = (
            row["value"] is not None and isclose(fmean(splits), row["value"], rel_tol=1e-6)
            if whole
            else row["value"] is None
        )
        if len(splits) != row["splits"] or not agrees:
            raise _damaged(folder / "summary.csv")
    if values:
        raise _damaged(folder / "summary.csv")


def _damaged(table: Path) -> InputError:
    return InputError(
        f"{table.parent}: these results are damaged. {table.name} has been cut or edited, or "
        "disagrees with another table. Restore the folder, or run its config again."
    )
