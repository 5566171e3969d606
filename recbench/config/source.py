"""A config together with where it came from: its file, and the overrides laid on it."""

import copy
import hashlib
import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from recbench.config.overrides import override
from recbench.config.schema import Config
from recbench.config.yaml_source import MAX_BYTES, Document
from recbench.contract.recommender import Recommender, own_name
from recbench.core.errors import InputError, Key, SettingError
from recbench.core.files import expanded, relative
from recbench.models.settings import nested_model


class ConfigSource:
    """`config` is a YAML file or a mapping. Each override is `dotted.key=value`."""

    def __init__(
        self, config: str | Path | Mapping[str, Any], overrides: Sequence[str] = ()
    ) -> None:
        self.overrides = list(overrides)
        self.path, self._document = None, None
        self._moved: dict[str | int, Key] = {}
        if isinstance(config, Mapping):
            values = _copied(config)
        else:
            self.path = expanded(config)
            self._document = Document(_read(self.path), str(self.path))
            values = self._document.value
        if not isinstance(values, dict):
            raise InputError(f"{self.path}: not a config. `recbench init` writes examples.")
        self.digest = hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()
        self._overridden = {key: text for text in overrides for key in override(values, text)}
        with self.located():
            self.config = Config.parse(values)

    @property
    def stem(self) -> str:
        return self.path.stem if self.path else "experiment"

    def on(self, label: str) -> ConfigSource:
        """That of one of its `datasets` alone, whose errors are still placed in this one."""
        part, entry = copy.copy(self), (self.config.datasets or {})[label]
        own = [key for key in ("split", "threshold") if getattr(entry, key) is not None]
        part._moved = {key: ("datasets", label, key) for key in own}
        part._moved["dataset"] = "datasets", label
        part.config = self.config.on(label)
        return part

    def command(self, plugins: Sequence[Path]) -> str | None:
        """The command that runs this config again, from the current folder."""
        if self.path is None:
            return None
        words = ["recbench", "run", relative(self.path)]
        words += [word for text in self.overrides for word in ("--set", text)]
        words += [word for plugin in plugins for word in ("--plugin", relative(plugin))]
        return shlex.join(words)

    def folder_of(self, *key: str) -> Path:
        """What a path under `key` is relative to: the config file, unless it was overridden."""
        return (
            Path()
            if self.path is None or self._override_of(self._written(key))
            else self.path.parent
        )

    @contextmanager
    def located(self, *key: str) -> Iterator[None]:
        """Add the file and line, or the override, to errors about what stands under `key`."""
        try:
            yield
        except InputError as error:
            if not isinstance(error, SettingError):
                error = SettingError((), str(error))
            error = error.within(*key)
            error = SettingError(self._written(error.key), error.problem)
            if text := self._override_of(error.key):
                raise InputError(f"--set {text}: {error}") from None
            if self._document:
                raise InputError(f"{self._document.where(error.key)}: {error}") from None
            raise error from None

    def _written(self, key: Key) -> Key:
        return (*self._moved[key[0]], *key[1:]) if key and key[0] in self._moved else key

    def _override_of(self, key: Key) -> str | None:
        return next((text for at, text in self._overridden.items() if key[: len(at)] == at), None)


def _copied(config: Mapping[str, Any]) -> Any:
    """A copy for the overrides to change, if it is one that can be hashed."""
    try:
        json.dumps(values := _plain(config), default=str)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"a config holds numbers, text, lists and dicts ({error}).") from None
    return values


def _plain(value: Any) -> Any:
    """A deep copy, with NumPy's values as Python's, and models as their descriptions."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    elif isinstance(value, Recommender):
        model = nested_model(value)
        value = {"model": own_name(type(model)), **model.settings.model_dump(exclude_unset=True)}
    if isinstance(value, Mapping):
        keys = {key: _plain(entry) for key, entry in value.items()}
        # Keys beside an instance replace its settings.
        is_varied = isinstance(value.get("model"), Recommender) and len(keys) > 1
        return keys.pop("model") | keys if is_varied else keys
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        advice = "`recbench init` writes the shipped configs."
        raise InputError(f"{path}: cannot read this config ({error.strerror}). {advice}") from None
