"""`run.json`: what a run was and which files it wrote, and the mark of a results folder."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec

from recbench.core.errors import InputError
from recbench.core.formats import require_readable
from recbench.data.summary import Facts
from recbench.evaluation.folds import TRAIN_SHARE
from recbench.evaluation.metrics.metric import METRICS, Kind, Metric

MANIFEST = "run.json"


class Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Not of Pydantic, whose import would add half to the time of `recbench diff`."""


class StoredTuning(Record, frozen=True, omit_defaults=True):
    metric: str | None
    validation: float
    trials: int = 20
    at_once: int = 2
    margin: float | None = None


class StoredFigure(Record, frozen=True, omit_defaults=True):
    x: str
    y: str
    title: str
    models: list[str] | None
    color: str | None = None
    size: tuple[float, float] | None = None
    x_label: str | None = None
    y_label: str | None = None
    x_limits: tuple[float, float] | None = None
    y_limits: tuple[float, float] | None = None
    x_log: bool | None = None
    y_log: bool | None = None
    bands: bool | None = None


class StoredTable(Record, frozen=True):
    caption: str | None = None
    label: str | None = None
    models: list[str] | None = None
    times: bool | None = None


class StoredMetric(Record, frozen=True):
    """A user's own metric, as far as its results need it."""

    title: str
    kind: Kind
    meaning: str
    higher_is_better: bool
    needs_lists: bool
    root: bool
    descriptive: bool
    additive: bool


class StoredConfig(Record, frozen=True, omit_defaults=True):
    """A config with its defaults filled in. Unlike `Config`, it opens without its plugins."""

    title: str
    dataset: dict[str, Any] | None
    split: dict[str, Any]
    seed: int
    models: dict[str, dict[str, Any]]
    metrics: list[str]
    top_n: list[int]
    threshold: float | None
    tuning: StoredTuning
    predictions: bool
    timing: bool
    figures: dict[str, StoredFigure] | None
    datasets: dict[str, dict[str, Any]] | None = None
    reference: str | None = None
    spread: Literal["interval", "deviation", "none"] = "interval"
    per_user: bool = False
    lists: bool = False
    table: StoredTable = StoredTable()

    def tuned(self, label: str) -> dict[str, Any]:
        """The list or the range to try for each setting that the label tunes."""
        return dict(self.models[label].get("tune", {}))


@dataclass(frozen=True, kw_only=True)
class DataRecord(Facts):
    sha256: str


class ProtocolRecord(Record, frozen=True):
    split: str
    """The split in plain words."""
    splits: int
    test_ratings: list[int]
    test_users: list[int]
    threshold: float | None


class FitRecord(Record, frozen=True, omit_defaults=True):
    label: str
    split: int
    stage: Literal["validation", "test"]
    settings: str
    status: Literal["done", "cached", "failed", "discarded"]
    error: str | None = None


class BestSettings(Record, frozen=True):
    """What tuning chose for one variant, over all splits together."""

    label: str
    swept: dict[str, Any]
    tuned: dict[str, Any]


class SourceRecord(Record, frozen=True):
    """By which a later run knows its own folder: the same config file, or the same content."""

    file: str | None
    sha256: str


class Manifest(Record, frozen=True):
    """With several `datasets`, each has its own, and `data` and `protocol` are the first one's."""

    format: int
    name: str
    command: str | None
    config: StoredConfig
    swept: dict[str, list[str]]
    """The settings that each label sweeps."""
    data: DataRecord
    protocol: ProtocolRecord
    notes: list[str]
    versions: dict[str, str]
    machine: dict[str, str | int | None]
    fits: list[FitRecord]
    source: SourceRecord
    files: list[str]
    """The files in the folder that are recbench's own."""
    best_settings: list[BestSettings] = msgspec.field(default_factory=list)
    rankers: list[str] = msgspec.field(default_factory=list)
    """The variants whose scores are not ratings, to which no damping applies."""
    train_command: str | None = None
    """The start of the command that trains one of these models on the same data."""
    own_metrics: dict[str, StoredMetric] = msgspec.field(default_factory=dict)
    integer_ids: list[str] = msgspec.field(default_factory=list)
    """The sides whose ids were given as integers in Python."""
    datasets: dict[str, Manifest] = msgspec.field(default_factory=dict)
    checksums: dict[str, str] = msgspec.field(default_factory=dict)
    """Of each table, so that one that was cut or edited is not taken for the run's."""

    def __post_init__(self) -> None:
        for name, traits in self.own_metrics.items():
            METRICS.described[name] = Metric(name, formula=None, **msgspec.structs.asdict(traits))

    def swept_settings(self, label: str) -> list[str]:
        return [name for name in self.swept[label] if name != TRAIN_SHARE]

    @property
    def full_share(self) -> float | None:
        """The largest `train_share`, if there are any."""
        return max(self.config.split.get(TRAIN_SHARE) or [], default=None)

    @property
    def failed_fits(self) -> list[FitRecord]:
        return [fit for fit in self.fits if fit.status == "failed"]

    def write(self, folder: Path) -> Manifest:
        """Write this last, as it lists the files now in `folder`. Return what was written."""
        files = sorted({MANIFEST, *(file.name for file in folder.iterdir())})
        checksums = {name: checksum(folder / name) for name in files if name.endswith(".csv")}
        written = msgspec.structs.replace(self, files=files, checksums=checksums)
        stored = msgspec.to_builtins(written)
        if self.datasets:
            del stored["data"], stored["protocol"]
        text = json.dumps(stored, indent=1, ensure_ascii=False)
        (folder / MANIFEST).write_text(text + "\n", encoding="utf-8")
        return written

    @classmethod
    def read(cls, folder: Path) -> Manifest:
        path = folder / MANIFEST
        try:
            stored = json.loads(path.read_bytes())
            require_readable(stored["format"])
            first: dict[str, Any] = next(iter(stored.get("datasets", {}).values()), {})
            return msgspec.convert(first | stored, cls)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except OSError as error:
            cause = f"{MANIFEST}: {error.strerror}"
            raise InputError(f"{folder}: not a results folder ({cause}).") from None
        except ValueError, KeyError, TypeError, AttributeError:
            raise InputError(
                f"{path}: damaged, or not written by recbench. Restore it, or move its folder away."
            ) from None


def checksum(table: Path) -> str:
    """The same whichever line ends the file has, since Git and editors change those."""
    digest = hashlib.sha256()
    with table.open(encoding="utf-8-sig", errors="replace") as file:
        while text := file.read(2**20):
            digest.update(text.encode())
    return digest.hexdigest()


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
