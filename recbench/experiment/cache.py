"""A file per finished fit, named by a hash of all that can change it."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import astuple
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from recbench.core.archives import read_arrays, write_arrays
from recbench.core.errors import InputError
from recbench.evaluation.folds import Folds
from recbench.experiment.digests import code_digest
from recbench.experiment.outcome import Outcome
from recbench.experiment.plan import Fit
from recbench.models.plugins import Plugin


class Cache:
    """A `fresh` cache takes new entries, but gives none back."""

    def __init__(self, folds: Folds, plugins: Sequence[Plugin], *, fresh: bool) -> None:
        self._folder = Path(os.environ.get("RECBENCH_CACHE") or ".recbench-cache").absolute()
        self._fresh = fresh
        # Asked once each, so that a file edited during the run cannot change an entry's name.
        self._identity = cache(folds.identity)
        self._code = cache(lambda settings: code_digest(settings, plugins))

    def get(self, fit: Fit) -> Outcome | None:
        """None if the entry is absent or damaged, which the archive's checksums reveal."""
        if self._fresh or (path := self._path(fit)) is None:
            return None
        try:
            fields: dict[str, Any] = read_arrays(path) or {}
            return Outcome(**json.loads(str(fields.pop("rest"))), **fields)
        except (OSError, KeyError, TypeError):
            return None

    def put(self, fit: Fit, outcome: Outcome) -> None:
        if (path := self._path(fit)) is None:
            return
        arrays = {name: v for name, v in vars(outcome).items() if isinstance(v, np.ndarray)}
        rest = {name: v for name, v in vars(outcome).items() if name not in arrays}
        try:
            if not self._folder.exists():
                self._folder.mkdir(parents=True, exist_ok=True)
                (self._folder / ".gitignore").write_text("*\n")
            write_arrays(path, {**arrays, "rest": json.dumps(rest)}, durable=False)
        except OSError as error:
            raise InputError(
                f"{self._folder}: cannot write to the cache ({error.strerror}). "
                "Make room, or set RECBENCH_CACHE to another folder."
            ) from None

    def _path(self, fit: Fit) -> Path | None:
        """None if the fit's code is unknown, so that it must not be cached."""
        if (code := self._code(fit.settings)) is None:
            return None
        key = json.dumps([self._identity(fit.fold), astuple(fit), code])
        return self._folder / f"{hashlib.sha256(key.encode()).hexdigest()[:40]}.npz"
