"""What changed between two runs' metrics. Times are never compared."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from recbench.core.errors import InputError
from recbench.core.table import Row
from recbench.evaluation.metrics import METRICS
from recbench.results.manifest import is_results, results_folders
from recbench.results.tables import Results, variant_name

COLUMNS = ("config", "problem", "name", "split", "top_n", "metric", "old", "new", "change")
TOLERANCE = 0.002
"""Float32 kernels add in another order at another vector width, and end slightly elsewhere."""
LIST_TOLERANCE = 0.01
LARGEST_SHARE = 0.05
"""Or a value smaller than the tolerance could fall to nothing, and pass."""


@dataclass
class Diff:
    """`tolerance` is absolute. Without one, each value gets what another machine may need."""

    tolerance: float | None = None
    worse_only: bool = False
    problems: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    compared: int = 0

    def __post_init__(self) -> None:
        if self.tolerance is not None and not self.tolerance >= 0:
            raise InputError(f"--tolerance {self.tolerance}: give a number that is 0 or more.")

    def compare(self, old: Path, new: Path) -> None:
        """Two results folders, or two parents of several, which are paired by name."""
        before, after = ({f.name: f for f in results_folders(path)} for path in (old, new))
        if is_results(old) != is_results(new):
            one, many = (old, new) if is_results(old) else (new, old)
            raise InputError(
                f"{one} is a results folder, but {many} holds several. Name two of one kind."
            )
        if is_results(new):
            after = dict.fromkeys(before, new)
        for name, folder in before.items():
            if name in after:
                self._compare_runs(name, Results.read(folder), Results.read(after[name]))
            else:
                self.problems.append({"config": name, "problem": "missing folder"})
        self.notes += [f"{name}: only in {new}." for name in after if name not in before]

    def _compare_runs(self, name: str, old: Results, new: Results) -> None:
        pairs: dict[str, tuple[Results, Results | None]] = {name: (old, new)}
        if old.manifest.datasets or new.manifest.datasets:
            after = new.by_dataset()
            pairs = {f"{name}/{k}": (part, after.get(k)) for k, part in old.by_dataset().items()}
        for config, (before, now) in pairs.items():
            if now is None:
                self.problems.append({"config": config, "problem": "missing dataset"})
            else:
                self.notes += [f"{config}: {note}" for note in _notes(before, now)]
                self.problems += [{"config": config} | p for p in self._problems(before, now)]

    def _problems(self, old: Results, new: Results) -> Iterator[Row]:
        known = set(_failed(old))
        for label, settings, _, split in (fit for fit in _failed(new) if fit not in known):
            yield {"problem": "fit failed", "name": f"{label} {settings}".rstrip(), "split": split}
        after, means = _by_key(new), defaultdict(list)
        for key, row in _by_key(old).items():
            row = row | {"name": old.name(row), "old": row["value"]}
            if key not in after:
                if row["metric"] != "unaided_coverage":  # which comes and goes with a fallback
                    yield row | {"problem": "missing"}
                continue
            self.compared += 1
            row["new"] = after[key]["value"]
            if self.worse_only and None not in (row["old"], row["new"]):
                means[row["name"], row["top_n"], row["metric"]].append(row)
            else:
                yield from self._judged(row)
        # A change for the better still makes some splits worse, so their mean decides.
        for rows in means.values():
            mean = {key: fmean(row[key] for row in rows) for key in ("old", "new", "count")}
            yield from self._judged(rows[0] | mean | {"split": None})

    def _judged(self, row: Row) -> Iterator[Row]:
        if problem := self._judge(row):
            change = None if None in (row["old"], row["new"]) else row["new"] - row["old"]
            yield row | {"problem": problem, "change": change}

    def _judge(self, row: Row) -> str | None:
        value = row["new"]
        if row["old"] is None:
            return None if value is None or self.worse_only else "was empty"
        if value is None:
            return "now empty"
        change = value - row["old"]
        # Rounded, so that a change of exactly the tolerance is within it.
        if round(abs(change), 12) <= self._allowed(row):
            return None
        if (change > 0) != METRICS[row["metric"]].higher_is_better:
            return "worse"
        return None if self.worse_only else "better"

    def _allowed(self, row: Row) -> float:
        if self.tolerance is not None:
            return self.tolerance
        allowed: float = TOLERANCE * max(1, abs(row["old"]))
        if METRICS[row["metric"]].takes_top_n and row["count"]:
            # A near tie that flips moves such a metric by up to one user's whole share.
            allowed = max(allowed, min(1 / row["count"], LIST_TOLERANCE))
        return float(min(allowed, LARGEST_SHARE * abs(row["old"])))


def _by_key(results: Results) -> dict[tuple[Any, ...], Row]:
    def name(row: Row) -> str:
        return variant_name(row["label"], dict(sorted(results.swept(row).items())))

    return {(name(r), r["split"], r["top_n"], r["metric"]): r for r in results.metrics}


def _failed(results: Results) -> list[tuple[str, str, str, int]]:
    return [(fit.label, fit.settings, fit.stage, fit.split) for fit in results.manifest.failed_fits]


def _without_unset(setting: Any) -> Any:
    """A later version may store a key that an earlier one lacked."""
    return (
        {k: v for k, v in setting.items() if v is not None and (k, v) != ("repeats", 1)}
        if isinstance(setting, dict)
        else setting
    )


def _notes(old: Results, new: Results) -> Iterator[str]:
    both = old.manifest, new.manifest
    if old.manifest.data.sha256 != new.manifest.data.sha256:
        sets = (f"{each.data.name}, hash {each.data.sha256[:8]}" for each in both)
        yield f"the data differ ({' against '.join(sets)})."
    for key in ("split", "seed", "threshold"):
        was, now = (getattr(each.config, key) for each in both)
        if _without_unset(was) != _without_unset(now):
            yield f"the {key} differs ({was} against {now})."
    if added := len(_by_key(new).keys() - _by_key(old).keys()):
        yield f"new values with nothing to compare them with: {added:,}."
    if still := len(set(_failed(old)) & set(_failed(new))):
        yield f"fits that failed in both runs: {still}."
