"""Finding results folders, and reading ones that may have been edited by hand."""

from pathlib import Path

from recbench.core.errors import InputError
from recbench.evaluation.metrics import METRICS
from recbench.experiment.results import RECORD, Results

_NUMBERS = ("value", "low", "high", "count", "splits", "fit_seconds", "predict_seconds")


def is_results(path: Path) -> bool:
    return (path / RECORD).is_file()


def results_folders(path: Path) -> list[Path]:
    """`path` if it is a results folder, or else the results folders directly inside it."""
    if is_results(path):
        return [path]
    # A hidden folder is the draft of a run in progress.
    if found := sorted(filter(is_results, path.glob("[!.]*"))):
        return found
    cause = f"no {RECORD} in it or its subfolders" if path.is_dir() else "no such folder"
    raise InputError(f"{path}: no results ({cause}). Name a folder that `recbench run` wrote.")


def read_checked(folder: Path) -> Results:
    results = Results.read(folder)
    for table in ("metrics", "summary", "timings"):
        for line, row in enumerate(getattr(results, table), start=2):
            wrong = [name for name in _NUMBERS if isinstance(row.get(name), str)]
            wrong += ["label"] * (row["label"] not in results.run["swept"])
            wrong += ["metric"] * ("metric" in row and row["metric"] not in METRICS)
            if wrong:
                raise InputError(
                    f"{folder / table}.csv, line {line}: '{row[wrong[0]]}' is not a valid "
                    f"{wrong[0]}. Restore the file, or run its config again."
                )
    return results
