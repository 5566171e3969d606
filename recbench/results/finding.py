"""Finding results folders."""

from pathlib import Path

from recbench.core.errors import InputError
from recbench.results.manifest import MANIFEST


def is_results(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def results_folders(path: Path) -> list[Path]:
    """`path` if it is a results folder, or else the results folders directly inside it."""
    if is_results(path):
        return [path]
    # A hidden folder is the draft of a run in progress.
    if found := sorted(filter(is_results, path.glob("[!.]*"))):
        return found
    cause = f"no {MANIFEST} in it or its subfolders" if path.is_dir() else "no such folder"
    raise InputError(f"{path}: no results ({cause}). Name a folder that `recbench run` wrote.")
