"""Model files: arrays in an `.npz`, and a JSON outline of the objects that hold them. No pickle."""

import dataclasses
import json
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array, csr_matrix

from recbench.algebra.sparse import SparseMatrix
from recbench.contract.biases import Biases
from recbench.contract.recommender import Column, Recommender
from recbench.contract.training import learned
from recbench.core.archives import read_arrays, write_arrays
from recbench.core.errors import InputError
from recbench.core.files import expanded
from recbench.core.formats import FORMAT, require_readable
from recbench.data.ids import Ids
from recbench.data.interactions import Interactions
from recbench.data.origin import Origin
from recbench.data.ratings import Ratings
from recbench.data.side_info import SideInfo

type Build = Callable[[Mapping[str, Any]], Recommender]
"""Makes an unfitted model from its description."""

RECORDS = {
    kind.__name__: kind for kind in (Interactions, Ratings, SideInfo, Origin, Biases, SparseMatrix)
}
CONTAINERS: dict[str, type] = {"list": list, "tuple": tuple}


def write_model(model: Recommender, path: Path) -> None:
    writer = _Writer(model.needs)
    root = writer.add(model)
    outline = json.dumps({"format": FORMAT, "root": root, "objects": writer.objects})
    arrays: dict[str, Any] = {"outline": np.frombuffer(outline.encode(), np.uint8)}
    try:
        write_arrays(path, arrays | writer.arrays)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}).") from None


def read_model(path: str | Path, build: Build) -> Any:
    try:
        arrays = read_arrays(expanded(path)) or {}
        outline = json.loads(arrays["outline"].tobytes())
        require_readable(outline["format"])
        if outline["format"] == 1:
            _migrate_format_1(outline["objects"])
        built: list[Any] = []
        for kind, content in outline["objects"]:
            built.append(_rebuild(kind, content, built, arrays, build))
        return built[outline["root"]]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from None
    except LookupError, ValueError, TypeError:
        raise InputError(f"{path}: damaged, or not a model file. Train the model again.") from None


def is_model_file(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return "outline.npy" in archive.namelist()


class _Writer:
    """Lists each object once, after the objects that it refers to by position."""

    def __init__(self, needs: frozenset[Column]) -> None:
        self._needs = needs
        self.objects: list[tuple[str, Any]] = []
        self.arrays: dict[str, Any] = {}
        self._seen: dict[int, tuple[int, Any]] = {}

    def add(self, value: Any) -> int:
        if id(value) not in self._seen:
            self.objects.append(self._outline(value))
            self._seen[id(value)] = len(self.objects) - 1, value  # kept alive, so no id recurs
        return self._seen[id(value)][0]

    def _outline(self, value: Any) -> tuple[str, Any]:
        if isinstance(value, Interactions):
            value = _trimmed(value, self._needs)
        kind = type(value).__name__
        if isinstance(value, np.ndarray) and value.dtype == object:
            return "texts", value.tolist()
        if isinstance(value, np.ndarray):
            self.arrays[name := f"array{len(self.arrays)}"] = value
            return "array", name
        if isinstance(value, Ids):
            return "ids", value.labels.tolist()
        if value is None or isinstance(value, str | int | float | np.generic):
            return "plain", value.item() if isinstance(value, np.generic) else value
        if kind in CONTAINERS:
            return kind, [self.add(entry) for entry in value]
        if isinstance(value, dict):
            return "dict", [(self.add(key), self.add(entry)) for key, entry in value.items()]
        if hasattr(value, "tocsr"):
            rows = value.tocsr()
            parts = rows.data, rows.indices, rows.indptr, rows.shape
            return "sparse", [self.add(parts), value.format, kind.endswith("matrix")]
        if kind in RECORDS:
            names = [field.name for field in dataclasses.fields(value)]
            return kind, {name: self.add(getattr(value, name)) for name in names}
        if isinstance(value, Recommender):
            state = {name: self.add(entry) for name, entry in learned(value).items()}
            return "model", {"description": value.description, "state": state}
        raise InputError(
            f"a {kind} cannot be saved. Keep what a model learns in arrays, and rebuild "
            "anything else from them in a functools.cached_property."
        )


def _trimmed(data: Interactions, needs: frozenset[Column]) -> Interactions:
    """Without what the model does not need, and the notes on reading, which may name people."""
    changes: dict[str, Any] = {"times": data.times if "times" in needs else None}
    for side in ("user", "item"):
        info, kept = getattr(data, f"{side}_info"), f"{side}_features" in needs
        changes[f"{side}_info"] = info.rows(slice(None)) if kept else SideInfo(info.titles)
    origin = dataclasses.replace(data.origin, duplicates=0, notes=())
    if "values" not in needs:
        changes["values"] = None
        if isinstance(data, Ratings):
            data, origin = data.without_values(), dataclasses.replace(origin, ratings_dropped=True)
    return dataclasses.replace(data, **changes, origin=origin, repeats=None)


def _migrate_format_1(objects: list[tuple[str, Any]]) -> None:
    """One attribute has a new name, and two settings whose defaults were stored are now unset."""
    for kind, content in objects:
        if kind == "model":
            content["state"]["served_history"] = content["state"].pop("profiles")
            for setting, former_default in (("fallback", "none"), ("support_damping", 20)):
                if content["description"][setting] == former_default:
                    content["description"][setting] = None


def _rebuild(
    kind: str, content: Any, built: list[Any], arrays: Mapping[str, Any], build: Build
) -> Any:
    match kind:
        case "plain":
            return content
        case "array":
            return arrays[content]
        case "texts":
            return np.array(content, dtype=object)
        case "ids":
            return Ids(content)
        case "list" | "tuple":
            return CONTAINERS[kind](built[place] for place in content)
        case "dict":
            return {built[key]: built[entry] for key, entry in content}
        case "sparse":
            place, form, is_matrix = content
            *parts, shape = built[place]
            return (csr_matrix if is_matrix else csr_array)(tuple(parts), shape).asformat(form)
        case "model":
            model = build(content["description"])
            vars(model).update({name: built[place] for name, place in content["state"].items()})
            return model
    return RECORDS[kind](**{name: built[place] for name, place in content.items()})
