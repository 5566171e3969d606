"""The data of a batch of experiments: read once from files, or held as it was given in Python."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from recbench.core.arrays import Mask
from recbench.core.errors import InputError
from recbench.core.files import expanded
from recbench.data import loading
from recbench.data.interactions import Interactions
from recbench.data.ratings import Ratings
from recbench.data.spec import PATH_KEYS, DatasetSpec
from recbench.data.summary import digest
from recbench.data.transforms import join
from recbench.evaluation.splits import Split
lazy from recbench.data.assembly.in_memory import from_frame


class Datasets:
    """Reads each dataset once, however many configs name it."""

    def __init__(self, data_dir: str | Path | None) -> None:
        self.data_dir = data_dir
        self._loaded: dict[DatasetSpec, Interactions] = {}
        self._held: dict[str, Interactions] = {}
        """By the path that stands for each."""

    def apart(self) -> Datasets:
        """One that shares what was given, but whose files leave the memory with it."""
        other = Datasets(self.data_dir)
        other._held = self._held
        return other

    def load(self, spec: DatasetSpec) -> Interactions:
        if (held := self._held.get(str(spec.path))) is not None:
            return loading.labelled(held, spec)
        if (key := _resolved(spec)) not in self._loaded:
            self._loaded[key] = loading.load(spec, data_dir=self.data_dir)
        return self._loaded[key]

    def load_with_test(self, spec: DatasetSpec, test_path: Path) -> tuple[Interactions, Mask]:
        if (train := self._held.get(str(spec.path))) is None:
            return loading.load_with_test(spec, test_path, self.data_dir)
        test = self._held.get(str(test_path))
        both, is_test = (
            loading.with_test_file(train, test_path) if test is None else join(train, test)
        )
        return loading.labelled(both, spec), is_test

    def holding(self, config: Mapping[str, Any]) -> dict[str, Any]:
        """The config with paths that stand for the data in it, which is kept here."""
        config, split = dict(config), config.get("split")
        if _is_pair(config.get("dataset")) and split and _kind(split) != "file":
            raise InputError("split: a training and a test set are a split already. Give no kind.")
        if _is_pair(given := config.get("dataset")) or _is_data(given):
            entry = self._entry(given, split)
            config |= {"dataset": {"path": entry.pop("path")}, **entry}
        if isinstance(several := config.get("datasets"), Mapping):
            config["datasets"] = {name: self._entry(each, split) for name, each in several.items()}
        elif isinstance(several, list) and any(map(_is_data, several)):
            raise InputError("datasets: give data in memory under labels, as a dict.")
        return config

    def _entry(self, given: Any, split: Any) -> Any:
        """One of `datasets`, as it would be written if its data were in files."""
        if _is_data(given):
            return {"path": self._hold(_as_data(given))}
        if _is_pair(given):
            train = _as_data(given[0])
            test = {"kind": "file", "path": self._hold(_as_data(given[1], like=train))}
            return {"path": self._hold(train), "split": _suiting_any_kind(split) | test}
        if isinstance(given, Mapping) and _is_data(given.get("path")):
            if others := given.keys() - {"path", "split", "threshold"}:
                raise InputError(f"datasets: {min(others)} is for files. Apply it in Python.")
            return {**given, **self._entry(given["path"], split)}
        return given

    def _hold(self, data: Interactions) -> str:
        # With its hash, so that a results folder is not taken for that of other data.
        self._held[path := f"(given in Python, {digest(data)[:12]})"] = data
        return path


def paths_in(spec: DatasetSpec) -> dict[str, Path]:
    return {key: expanded(path) for key in PATH_KEYS if (path := getattr(spec, key))}


def _resolved(spec: DatasetSpec) -> DatasetSpec:
    return spec.model_copy(update={key: path.resolve() for key, path in paths_in(spec).items()})


def _kind(split: Any) -> Any:
    return split.get("kind", "file") if isinstance(split, Mapping) else split


def _suiting_any_kind(split: Any) -> dict[str, Any]:
    keys = split if isinstance(split, Mapping) else {}
    return {key: value for key, value in keys.items() if key in Split.model_fields}


def _is_pair(given: Any) -> bool:
    return isinstance(given, tuple | list) and len(given) == 2 and all(map(_is_data, given))


def _is_data(given: Any) -> bool:
    return isinstance(given, Interactions) or (
        hasattr(given, "columns") and hasattr(given, "shape")
    )


def _as_data(given: Any, like: Interactions | None = None) -> Interactions:
    """A data frame is read as a file is. A test set has the kind of its training set."""
    if not isinstance(given, Interactions):
        columns = from_frame(like.feedback if like else None, given, None, is_test=bool(like))
        given = Ratings(**columns) if "scale" in columns else Interactions(**columns)
    if like and given.feedback != like.feedback:
        raise InputError(
            "dataset: the training and the test set should both be ratings, or neither."
        )
    data: Interactions = given
    return data
