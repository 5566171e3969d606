"""The stored form of a run: `run.json` and the CSV tables."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from recbench.core.errors import InputError
from recbench.core.table import Row, Table, as_text, read_csv
from recbench.evaluation.metrics import METRICS
from recbench.experiment.yaml_source import scalar

FORMAT = 1
RECORD = "run.json"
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
}
TEXT_COLUMNS = {"label", "model", "metric", "first", "second", "by"}
NUMBER_COLUMNS = {"value", "low", "high", "count", "splits", "fit_seconds", "predict_seconds"}
ALWAYS_WRITTEN = ("metrics", "timings", "summary")


def variant_name(label: str, swept: Mapping[str, Any]) -> str:
    """How tables name a label at one value of each swept setting."""
    values = ", ".join(f"{name}={as_text(value)}" for name, value in swept.items())
    return f"{label} ({values})" if swept else label


@dataclass(frozen=True, repr=False)
class Results:
    """A run's record and tables. A table is a list of rows, with None for an empty cell."""

    run: dict[str, Any]
    metrics: list[Row] = field(default_factory=list)
    timings: list[Row] = field(default_factory=list)
    summary: list[Row] = field(default_factory=list)
    factors: list[Row] = field(default_factory=list)
    tuning: list[Row] = field(default_factory=list)
    comparisons: list[Row] = field(default_factory=list)
    breakdown: list[Row] = field(default_factory=list)

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name}: {len(getattr(self, name))} rows" for name in COLUMNS)
        return f"Results({sizes})"

    @property
    def failures(self) -> list[str]:
        """A sentence for each fit that failed."""
        return [
            f"{fit['label']} {fit['settings']}".rstrip()
            + f" failed on the {fit['stage']} part of split {fit['split']}: {fit['error']}"
            for fit in self.run["fits"]
            if fit["status"] == "failed"
        ]

    def swept(self, row: Row) -> dict[str, Any]:
        """The values in `row` of the settings that its label sweeps."""
        return {name: row[name] for name in self.run["swept"][row["label"]]}

    def name(self, row: Row) -> str:
        return variant_name(row["label"], self.swept(row))

    def columns(self, table: str) -> list[str]:
        swept = [name for names in self.run["swept"].values() for name in names]
        tuned = [
            name
            for model in self.run["config"]["models"].values()
            for name in model.get("tune", ())
        ]
        meaning = {"*": swept, "**": swept + tuned}
        return list(
            dict.fromkeys(n for word in COLUMNS[table].split() for n in meaning.get(word, [word]))
        )

    def write_tables(self, folder: Path) -> None:
        for name in COLUMNS:
            if (rows := getattr(self, name)) or name in ALWAYS_WRITTEN:
                with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
                    Table.of(rows, self.columns(name)).write_csv(file)

    def write_record(self, folder: Path) -> None:
        """Write `run.json`, which lists the files now in `folder` as recbench's own."""
        self.run["files"] = sorted({RECORD, *(file.name for file in folder.iterdir())})
        text = json.dumps(self.run, indent=1, ensure_ascii=False)
        (folder / RECORD).write_text(text + "\n", encoding="utf-8")

    @classmethod
    def read(cls, folder: str | Path) -> "Results":
        """The results in a folder that `recbench run` wrote."""
        folder = Path(folder)
        run = read_record(folder)
        stored = [name for name in COLUMNS if f"{name}.csv" in run["files"]]
        return cls(run, **{name: cls(run)._read_table(folder, name) for name in stored})

    def _read_table(self, folder: Path, table: str) -> list[Row]:
        path, columns = folder / f"{table}.csv", self.columns(table)
        try:
            with path.open(encoding="utf-8-sig", newline="") as file:
                texts = [{name: row[name] for name in columns} for row in read_csv(file)]
        except OSError as error:
            raise InputError(f"{path}: cannot be read ({error.strerror}). Run again.") from None
        except (KeyError, ValueError, AttributeError):
            raise InputError(f"{path}: it should have the columns {','.join(columns)}.") from None
        rows = [{k: v if k in TEXT_COLUMNS else scalar(v) for k, v in row.items()} for row in texts]
        names = {"label": self.run["swept"], "metric": METRICS}
        for line, row in enumerate(rows, start=2):
            for column, cell in row.items():
                is_text = column in NUMBER_COLUMNS and isinstance(cell, str)
                if is_text or (column in names and cell not in names[column]):
                    raise InputError(
                        f"{path}, line {line}: '{cell}' is not a valid {column}. "
                        "Restore the file, or run its config again."
                    )
        return rows


def read_record(folder: Path) -> dict[str, Any]:
    path = folder / RECORD
    try:
        run: dict[str, Any] = json.loads(path.read_bytes())
        if run["format"] > FORMAT:
            raise InputError(
                f"{path}: these results have format {run['format']}, and this recbench reads up "
                f"to {FORMAT}. Upgrade recbench."
            )
        if not {"config", "data", "swept", "fits", "files", "source"} <= set(run):
            raise KeyError
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{folder}: not a results folder ({RECORD}: {error.strerror}).") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(
            f"{path}: damaged, or not written by recbench. Restore it, or move its folder away."
        ) from None
    return run
