"""A file per finished fit, named by a hash of all that can change it."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import astuple, replace
from functools import cache
from pathlib import Path

import numpy as np

from recbench.core.files import expanded
from recbench.evaluation.folds import Folds
from recbench.evaluation.metrics import METRICS
from recbench.experiment.cache_folder import CacheFolder
from recbench.experiment.digests import code_digest, own_models
from recbench.experiment.outcome import Outcome
from recbench.experiment.plan import Fit
from recbench.experiment.reads import unchanged
from recbench.models.plugins import Plugin

DEFAULT_FOLDER = Path(".recbench-cache")


class Cache:
    """It is in `RECBENCH_CACHE`, or else in `folder`. With neither, it keeps nothing.

    A `fresh` cache takes new entries, but gives none back.
    """

    def __init__(
        self, folds: Folds, plugins: Sequence[Plugin], *, fresh: bool, folder: Path | None = None
    ) -> None:
        place = os.environ.get("RECBENCH_CACHE") or folder
        self._folder = CacheFolder(expanded(place)) if place else None
        self._fresh = fresh
        # Asked once each, so that a file edited during the run cannot change an entry's name.
        self._identity = cache(folds.identity)
        self._code = cache(lambda own: code_digest(own, plugins))

    def get(self, fit: Fit) -> Outcome | None:
        if self._fresh or self._folder is None or (key := self._key(fit)) is None:
            return None
        fields = self._folder.read(key) or {}
        try:
            outcome = Outcome(**json.loads(str(fields.pop("rest"))), **fields)
        except KeyError, TypeError:
            return None
        return outcome if unchanged(outcome.files_read) else None

    def put(self, fit: Fit, outcome: Outcome) -> None:
        if self._folder is None or (key := self._key(fit)) is None:
            return
        fields = vars(outcome) | {"validation_scores": None}
        arrays = {name: v for name, v in fields.items() if isinstance(v, np.ndarray)}
        rest = {name: v for name, v in fields.items() if name not in arrays}
        self._folder.write(key, {**arrays, "rest": json.dumps(rest)})

    def _key(self, fit: Fit) -> str | None:
        """None if the fit's code is unknown, so that it must not be cached."""
        if (code := self._code(own_models(fit.settings))) is None:
            return None
        if fit.bars and fit.goal and fit.goal.metric not in METRICS.built_in:
            return None  # the code of a user's metric decides where this fit ends
        # Unless it may end the fit, a goal changes how answers are scored, and not the answers.
        work = fit if fit.bars else replace(fit, goal=None)
        described = json.dumps([self._identity(fit.fold), astuple(work), code])
        return hashlib.sha256(described.encode()).hexdigest()
