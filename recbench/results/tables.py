"""A run's results, and their stored form: the manifest and a CSV file per table."""

from collections import defaultdict
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from io import StringIO
from itertools import chain
from math import isclose
from pathlib import Path
from statistics import fmean
from typing import Any, TextIO

import msgspec

from recbench.core.errors import InputError
from recbench.core.files import expanded
from recbench.core.formats import FORMAT
from recbench.core.phrases import suggestion
from recbench.core.table import Row, Table, as_text, from_text, read_csv, shown
from recbench.evaluation.folds import TRAIN_SHARE
from recbench.evaluation.metrics import METRICS
from recbench.results.best_settings import best_settings
from recbench.results.manifest import Manifest, checksum

MAX_COMPARED = 24
"""With more variants than this, only the models that sweep nothing are compared in pairs."""

# `*` stands for a column per swept setting, `**` for one per swept or tuned setting, and `+` for
# `train_share` if there is one. With several datasets, all tables but `ranks` start with `dataset`.
COLUMNS = {
    "metrics": "label model split * top_n metric value count",
    "timings": "label model split * fit_seconds predict_seconds threads",
    "summary": "label model * top_n metric value low high splits deviation",
    "factors": "label model split * factor epochs_run singular_value kept",
    "tuning": "label model split ** metric value chosen",
    "comparisons": "+ top_n metric first second difference low high p_value p_holm users",
    "breakdown": "label model * by from to count mae rmse mae_low mae_high rmse_low rmse_high",
    "examples": "label model of of_title rank item title",
    "ranks": "top_n metric label mean_rank datasets friedman_p",
}
EXPORT_COLUMNS = {
    "predictions": "label split * user item rating prediction",
    "per_user": "label split * user top_n metric value count",
    "lists": "label split * user rank item hit",
}
NOT_IN_FORMAT_1 = dict.fromkeys(["deviation", "mae_low", "mae_high", "rmse_low", "rmse_high"], "")
TEXT_COLUMNS = {
    *("label", "model", "metric", "first", "second", "by", "user", "item"),
    *("dataset", "of", "of_title", "title"),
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
    ranks: list[Row] = field(default_factory=list)
    exports: Mapping[str, Path | str] = field(default_factory=dict, compare=False)
    """The file of each large table that was asked for, or its text if there is no folder."""

    # These are read when first asked for, since they may have millions of rows.
    @cached_property
    def predictions(self) -> list[Row]:
        return self._exported("predictions")

    @cached_property
    def per_user(self) -> list[Row]:
        return self._exported("per_user")

    @cached_property
    def lists(self) -> list[Row]:
        return self._exported("lists")

    def __repr__(self) -> str:
        columns = [[name, *map(shown, cells.tolist())] for name, cells in self.overview().items()]
        padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
        return "\n".join("  ".join(line).rstrip() for line in zip(*padded, strict=True))

    def _repr_html_(self) -> str:
        return self.overview()._repr_html_()

    def overview(self) -> Table:
        """The summary's values, with a row per variant and a column per metric asked for."""
        rows: dict[tuple[str | None, str], Row] = {}
        for row in (row for row in self.summary if row["metric"] in self.manifest.config.metrics):
            front = {"dataset": row["dataset"]} if self.manifest.datasets else {}
            line = rows.setdefault(
                (row.get("dataset"), self.name(row)), front | {"name": self.name(row)}
            )
            line[f"{row['metric']}@{row['top_n']}" if row["top_n"] else row["metric"]] = row[
                "value"
            ]
        return Table.from_rows(list(rows.values()), dict.fromkeys(chain(*rows.values())))

    @property
    def failures(self) -> list[str]:
        """A sentence for each fit that failed."""
        return [
            f"{label}: " * bool(self.manifest.datasets)
            + f"{fit.label} {fit.settings}".rstrip()
            + f" failed on the {fit.stage} part of split {fit.split}: {fit.error}"
            for label, manifest in (self.manifest.datasets or {"": self.manifest}).items()
            for fit in manifest.failed_fits
        ]

    def by_dataset(self) -> dict[str, Results]:
        """The results on each dataset, as of a run on it alone, but without the large tables."""
        if not self.manifest.datasets:
            return {self.manifest.data.name: self}
        return {
            label: self._where("dataset", label, manifest)
            for label, manifest in self.manifest.datasets.items()
        }

    def on(self, dataset: str | None) -> Results:
        """Those on one dataset, which needs naming only if there are several."""
        parts = self.by_dataset()
        if dataset is None and len(parts) == 1:
            return next(iter(parts.values()))
        if dataset not in parts:
            raise InputError(f"--dataset: name one of that run's. {suggestion(dataset, parts)}")
        return parts[str(dataset)]

    def at_full_share(self) -> Results:
        """Of one dataset: only the rows of the largest `train_share`, which is then no sweep."""
        manifest = self.manifest
        if not any(TRAIN_SHARE in names for names in manifest.swept.values()):
            return self
        swept = {label: manifest.swept_settings(label) for label in manifest.swept}
        return self._where(
            TRAIN_SHARE, manifest.full_share, msgspec.structs.replace(manifest, swept=swept)
        )

    def _where(self, column: str, value: Any, manifest: Manifest) -> Results:
        tables: dict[str, Any] = {
            name: [row for row in getattr(self, name) if row.get(column, value) == value]
            for name in COLUMNS.keys() - {"ranks"}
        }
        return Results(manifest, **tables)

    def _exported(self, table: str) -> list[Row]:
        """Empty unless the config asked for it."""
        if isinstance(source := self.exports.get(table, ""), Path):
            rows = _read_table(source.parent, table, self.manifest)
        else:
            rows = _rows(StringIO(source, newline=""), _columns(self.manifest, table))
        _restore_integer_ids(rows, self.manifest)
        return rows

    def swept(self, row: Row) -> dict[str, Any]:
        """The values in `row` of the settings that its label sweeps."""
        manifest = self.manifest.datasets.get(row.get("dataset", ""), self.manifest)
        return {name: row[name] for name in manifest.swept[row["label"]]}

    def name(self, row: Row) -> str:
        return variant_name(row["label"], self.swept(row))

    def write_tables(self, folder: Path) -> None:
        for name in COLUMNS:
            if (rows := getattr(self, name)) or name in ALWAYS_WRITTEN:
                with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
                    Table.from_rows(rows, _columns(self.manifest, name)).write_csv(file)

    @classmethod
    def of(cls, manifest: Manifest, tables: Mapping[str, list[Row]]) -> Results:
        """With each cell as its file will hold it, so that reading the folder gives the same."""
        stored: dict[str, Any] = {}
        for name, rows in tables.items():
            columns = _columns(manifest, name)
            stored[name] = [{c: _cell(c, as_text(row.get(c))) for c in columns} for row in rows]
        _restore_integer_ids(stored.get("examples", []), manifest)
        return cls(manifest, **stored)._with_best_settings()

    @classmethod
    def read(cls, folder: str | Path) -> Results:
        """The results in a folder that `recbench run` wrote, in this release or an earlier one."""
        folder, manifest = expanded(folder), Manifest.read(expanded(folder))
        names = [name for name in COLUMNS if f"{name}.csv" in manifest.files]
        stored: dict[str, Any] = {name: _read_table(folder, name, manifest) for name in names}
        asked = (name for name in EXPORT_COLUMNS if getattr(manifest.config, name))
        stored["exports"] = {name: folder.resolve() / f"{name}.csv" for name in asked}
        results = cls(manifest, **stored)
        _restore_integer_ids(results.examples, manifest)
        return results._from_format_1(folder) if manifest.format == 1 else results

    def _from_format_1(self, folder: Path) -> Results:
        """What format 1 does not store follows from its tables, once they are seen to agree."""
        _require_agreement(self, folder)
        errors = {self.name(row) for row in self.summary if METRICS[row["metric"]].kind == "error"}
        names = {self.name(row): row["model"] for row in self.summary}
        rankers = [n for n in names if names[n] == "popularity" or (errors and n not in errors)]
        manifest = msgspec.structs.replace(self.manifest, rankers=rankers)
        return replace(self, manifest=manifest)._with_best_settings()

    def _with_best_settings(self) -> Results:
        best = [] if self.manifest.datasets else best_settings(self.manifest, self.tuning)
        manifest = msgspec.structs.replace(self.manifest, format=FORMAT, best_settings=best)
        return replace(self, manifest=manifest)


def _restore_integer_ids(rows: list[Row], manifest: Manifest) -> None:
    for row in rows:
        sides = manifest.datasets.get(row.get("dataset", ""), manifest).integer_ids
        for column in (*sides, *["of"] * ("item" in sides)):
            if column in row and isinstance(number := from_text(row[column]), int):
                row[column] = number


def _columns(manifest: Manifest, table: str) -> list[str]:
    swept = [*names for names in manifest.swept.values()]
    tuned = [*manifest.config.tuned(label) for label in manifest.config.models]
    meaning = {
        "*": swept,
        "**": swept + tuned,
        "+": [name for name in swept if name == TRAIN_SHARE],
    }
    words = ["dataset"] * (bool(manifest.datasets) and table != "ranks")
    words += (COLUMNS | EXPORT_COLUMNS)[table].split()
    return list(dict.fromkeys(name for word in words for name in meaning.get(word, [word])))


def _cell(column: str, text: str) -> Any:
    return text if column in TEXT_COLUMNS else from_text(text)


def _rows(file: TextIO, columns: list[str]) -> list[Row]:
    rows = (NOT_IN_FORMAT_1 | row for row in read_csv(file))
    return [{name: _cell(name, row[name]) for name in columns} for row in rows]


def _read_table(folder: Path, table: str, manifest: Manifest) -> list[Row]:
    path, columns = folder / f"{table}.csv", _columns(manifest, table)
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = _rows(file, columns)
        # Format 1 has no checksums.
        is_intact = not manifest.checksums or checksum(path) == manifest.checksums.get(path.name)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Run again.") from None
    except KeyError, ValueError, AttributeError:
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
