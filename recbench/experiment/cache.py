"""A file per finished fit, named by a hash of all that can change it."""

import hashlib
import json
import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from recbench.core.archives import read_arrays, write_arrays
from recbench.core.errors import InputError
from recbench.experiment.digests import code_digest
from recbench.experiment.fitting import Outcome
from recbench.experiment.parts import Parts
from recbench.experiment.plan import Fit


def cache_folder() -> Path:
    return Path(os.environ.get("RECBENCH_CACHE") or ".recbench-cache").absolute()


class Cache:
    def __init__(self, parts: Parts, folder: Path) -> None:
        self._folder = folder
        # Asked once each, so that a file edited during the run cannot change an entry's name.
        self._identity, self._code = cache(parts.identity), cache(code_digest)

    def get(self, fit: Fit) -> Outcome | None:
        """None if the entry is absent or damaged, which the archive's checksums reveal."""
        try:
            fields: dict[str, Any] = read_arrays(self._path(fit)) or {}
            return Outcome(**json.loads(str(fields.pop("rest"))), **fields)
        except (OSError, KeyError, TypeError):
            return None

    def put(self, fit: Fit, outcome: Outcome) -> None:
        arrays: dict[str, Any] = {
            name: v for name, v in vars(outcome).items() if isinstance(v, np.ndarray)
        }
        rest = {name: v for name, v in vars(outcome).items() if name not in arrays}
        try:
            if not self._folder.exists():
                self._folder.mkdir(parents=True, exist_ok=True)
                (self._folder / ".gitignore").write_text("*\n")
            write_arrays(self._path(fit), arrays | {"rest": json.dumps(rest)}, durable=False)
        except OSError as error:
            raise InputError(
                f"{self._folder}: cannot write to the cache ({error.strerror}). "
                "Make room, or set RECBENCH_CACHE to another folder."
            ) from None

    def _path(self, fit: Fit) -> Path:
        asked = [fit.settings, fit.steps, fit.list_length]
        key = json.dumps([self._identity(fit.part), asked, self._code(fit.settings)])
        return self._folder / f"{hashlib.sha256(key.encode()).hexdigest()[:40]}.npz"
