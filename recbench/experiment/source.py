"""A config together with where it came from: its file, and the overrides laid on it."""

import copy
import hashlib
import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from recbench.core.errors import InputError, Key, SettingError, suggestion
from recbench.datasets.spec import DatasetSpec
from recbench.experiment.config import Config
from recbench.experiment.yaml_source import MAX_BYTES, Document, assignment
from recbench.models import registry

_SHORT_FORMS = {"split": "kind", "models": "model"}


class Source:
    """`config` is a YAML file or a mapping. Each override is `dotted.key=value`."""

    def __init__(
        self, config: str | Path | Mapping[str, Any], overrides: Sequence[str] = ()
    ) -> None:
        self.overrides = list(overrides)
        self.path, self._document = None, None
        if isinstance(config, Mapping):
            values = copy.deepcopy(dict(config))
        else:
            self.path = Path(config)
            self._document = Document(_read(self.path), str(self.path))
            values = self._document.value
        if not isinstance(values, dict):
            raise InputError(f"{self.path}: not a config. `recbench init` writes examples.")
        self.digest = hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()
        self._overridden = {key: text for text in overrides for key in _override(values, text)}
        with self.located():
            self.config = Config.parse(values)

    @property
    def stem(self) -> str:
        return self.path.stem if self.path else "experiment"

    def command(self, plugins: Sequence[Path]) -> str | None:
        """The command that runs this config again, from the current folder."""
        if self.path is None:
            return None
        words = ["recbench", "run", relative(self.path)]
        words += [word for override in self.overrides for word in ("--set", override)]
        words += [word for plugin in plugins for word in ("--plugin", relative(plugin))]
        return shlex.join(words)

    def folder_of(self, *key: str) -> Path:
        """What a path under `key` is relative to: the config file, unless it was overridden."""
        return Path() if self.path is None or self._override_of(key) else self.path.parent

    @contextmanager
    def located(self, *key: str) -> Iterator[None]:
        """Add the file and line, or the override, to errors about what stands under `key`."""
        try:
            yield
        except InputError as error:
            if not isinstance(error, SettingError):
                error = SettingError((), str(error))
            error = error.within(*key)
            if override := self._override_of(error.key):
                raise InputError(f"--set {override}: {error}") from None
            if self._document:
                raise InputError(f"{self._document.where(error.key)}: {error}") from None
            raise error from None

    def _override_of(self, key: Key) -> str | None:
        return next((text for at, text in self._overridden.items() if key[: len(at)] == at), None)


def folder_name(stem: str, overrides: Sequence[str]) -> str:
    """A name that differs for different overrides, and shows them as far as a name can."""
    shown = re.sub(r"[^\w.=+-]", "_", exact := "+".join(overrides))[:100]
    if shown != exact:
        shown += "-" + hashlib.sha256(exact.encode()).hexdigest()[:6]
    return f"{stem}+{shown}" if overrides else stem


def relative(path: Path, start: Path = Path()) -> str:
    """`path` from `start`, so that results name no folder of the machine that they need not."""
    path, start = path.resolve(), start.resolve()
    return Path(os.path.relpath(path, start) if path.drive == start.drive else path).as_posix()


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        advice = "`recbench init` writes the shipped configs."
        raise InputError(f"{path}: cannot read this config ({error.strerror}). {advice}") from None


def _override(values: dict[str, Any], text: str) -> list[Key]:
    """Apply one override, and return the keys that it set."""
    dotted, value = assignment(text)
    try:
        keys = _keys(values, dotted, value)
        for key in keys:
            _put(values, key, copy.deepcopy(value))
    except SettingError as error:
        raise InputError(f"--set {text}: {error}") from None
    return keys


def _keys(values: dict[str, Any], dotted: str, value: Any) -> list[Key]:
    """The keys meant. A label may have dots, and * means each model that has the setting."""
    section, _, rest = dotted.partition(".")
    models = values.get("models")
    if section != "models" or not rest or not isinstance(models, dict):
        return [tuple(dotted.split("."))]
    matching = [label for label in models if f"{rest}.".startswith(f"{label}.")]
    if matching:
        label = max(matching, key=len)
        return [("models", label, *filter(None, rest[len(label) :].split(".")))]
    label, _, setting = rest.partition(".")
    if label == "*":
        having = [each for each, entry in models.items() if setting in _settings_of(entry)]
        if not having:
            raise SettingError((), f"no model in this config has the setting '{setting}'.")
        return [("models", each, setting) for each in having]
    if setting and setting != "model":
        raise SettingError((), f"no model is labelled '{label}'. {suggestion(label, models)}")
    return [tuple(dotted.split("."))]


def _settings_of(entry: Any) -> list[str]:
    name = entry.get("model") if isinstance(entry, dict) else entry
    return list(registry.model_class(name).Settings.model_fields)


def _put(values: dict[Any, Any], key: Key, value: Any) -> None:
    for name in key[:-1]:
        inner = values.get(name)
        if isinstance(inner, str) and key[0] == "dataset":
            inner = DatasetSpec.of(inner).model_dump(exclude_defaults=True)
        elif isinstance(inner, str) and key[0] in _SHORT_FORMS:
            inner = {_SHORT_FORMS[str(key[0])]: inner}
        elif inner is None:
            inner = {"kind": "kfold"} if name == "split" else {}
        if not isinstance(inner, dict):
            raise SettingError((), f"'{name}' has no keys inside it. Set it as a whole.")
        values[name] = values = inner
    values[key[-1]] = value
