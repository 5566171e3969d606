"""Fitting a model, whole or an epoch at a time, and folding users into a fitted one."""

import copy
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np

from recbench.contract.recommender import Recommender
from recbench.core.errors import FitError, InputError
from recbench.core.table import Row
from recbench.core.threads import serial_blas
from recbench.data.interactions import Interactions
from recbench.data.ratings import Ratings
from recbench.data.transforms import summarized, without_unrated_items


def fit(model: Recommender, train: Interactions, seed: int, split: int) -> None:
    with _fitting(model, train, seed, split) as rng:
        model.learn(model.train, rng)


def fit_by_epoch[Fitted: Recommender](
    model: Fitted, train: Interactions, seed: int, split: int
) -> Iterator[Fitted]:
    """Fit through `iterate`. After each epoch, yield a model to score with until the next."""
    with _fitting(model, train, seed, split) as rng:
        for _ in model.iterate(model.train, rng):
            yield _shallow_copy(model)


def folded_in[Fitted: Recommender](model: Fitted, history: Interactions) -> Fitted:
    """A copy that serves the users of `history`, whose items are indexed as the model's are."""
    folded = _shallow_copy(model)
    folded.served_history, folded._of_fit = history, model._of_fit
    with serial_blas:
        folded.adopt(history)
    return folded


def without_users[Fitted: Recommender](model: Fitted) -> Fitted:
    """A copy that knows of no person, and serves those who are folded in."""
    bare = _shallow_copy(model)
    with serial_blas:
        bare.forget_users()
    bare = _shallow_copy(bare)
    bare.train = summarized(model.train)
    return folded_in(bare, bare.train)


def suited_settings(unfitted: Recommender, train: Interactions) -> Mapping[str, float]:
    unfitted.train = unfitted.served_history = train
    return unfitted.suited_settings


def learned(model: Recommender) -> dict[str, Any]:
    """The attributes that make up a fitted model, and that its file keeps."""
    left_out = {"settings", *_derived(model)}
    return {k: v for k, v in vars(model).items() if k not in left_out and not k.startswith("_")}


def factor_log(model: Recommender) -> Sequence[Row] | None:
    """For a model that trains one factor after another, a row for each, with its `seconds`."""
    return getattr(model, "_factor_log", None)


@contextmanager
def _fitting(
    model: Recommender, train: Interactions, seed: int, split: int
) -> Iterator[np.random.Generator]:
    """Set the model up for a fit, and yield the stream of random numbers that is its alone."""
    require_kind(model, train)
    if not len(train):
        raise FitError("there are no training ratings. Hold fewer out for testing.")
    model.check(train)
    _forget_derived(model)
    # A model that holds others must not find that their catalog has grown.
    train = train if model.serves_unrated_items else without_unrated_items(train)
    model.train = model.served_history = train
    seed = seed if model.settings.seed is None else model.settings.seed
    try:
        with serial_blas:
            yield np.random.default_rng([seed, zlib.crc32(model.name.encode()), split])
    except BaseException:
        del model.train  # half of two fits is no model
        raise


def require_kind(model: Recommender, data: object) -> None:
    if not isinstance(data, Interactions):
        kind = "Ratings" if model.needs_ratings else "Interactions or Ratings"
        raise InputError(f"{model.name} takes {kind}: see recbench.load and their from_frame.")
    if model.needs_ratings and not isinstance(data, Ratings):
        raise InputError(
            f"{model.name} takes Ratings, and {data.origin.name} is implicit feedback. "
            "Use a list model, such as ease, ials or rp3beta."
        )


def _derived(model: Recommender) -> list[str]:
    """The attributes that were worked out on demand."""
    kind = type(model)
    return [name for name in vars(model) if isinstance(getattr(kind, name, None), cached_property)]


def _shallow_copy[Fitted: Recommender](model: Fitted) -> Fitted:
    _forget_derived(twin := copy.copy(model))
    return twin


def _forget_derived(model: Recommender) -> None:
    for name in _derived(model):
        delattr(model, name)
