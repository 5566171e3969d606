"""Errors whose size depends on the user and the item, and that ratings near in time share."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from recbench.core.arrays import Floats, Offsets, Singles, blocks
from recbench.core.threads import parallel_map
from recbench.data.interactions import group_sums
from recbench.data.ratings import Ratings
from recbench.kernels import loops
from recbench.models.bayesian.average import Average
from recbench.models.bayesian.errors import Errors, negated_sides
from recbench.models.bayesian.time_bins import ITEM_WIDTHS, USER_WIDTHS, Bins, BinVariances
from recbench.models.factor_scorer import add_products

USER_SHAPE, ITEM_SHAPE = 12, 20
"""Of the weights' Gamma priors, whose mean is 1. A higher one keeps them nearer to that."""
RATINGS_PER_PIECE = 2**16


class Piece:
    """Some whole users, or items, whose biases in time and whose weights one thread draws."""

    def __init__(self, ratings: Ratings, rows: slice, rng: np.random.Generator) -> None:
        self.rows, self._rng = rows, rng
        self.span = slice(ratings.starts[rows.start], ratings.starts[rows.stop])
        self.owners, self.partners = ratings.users[self.span], ratings.items[self.span]
        self._counts = ratings.user_counts[rows]
        self.bins: Bins | None = None
        self.biases = np.zeros(0, dtype=np.float32)
        """For each narrowest bin, with those of the wider ones."""

    def divide(self, times: Floats, widths: Sequence[int], *, keep_keys: bool) -> None:
        if len(times):
            bins = Bins.of(self.owners, times, widths)
            self.biases = np.zeros(len(bins.keys[0]), dtype=np.float32)
            self.bins = bins if keep_keys else replace(bins, keys=[])

    def draw_biases(
        self, errors: Floats, precisions: Floats, weights: Floats, variances: BinVariances
    ) -> Floats | float:
        """Return what each rating's error loses. `precisions` lack the owners' `weights`."""
        if not self.bins:
            return 0.0
        former = self.biases.astype(np.float64).take(self.bins.parents[0])
        precisions = precisions * np.repeat(weights[self.rows], self._counts)
        drawn = self.bins.biases(errors + former, precisions, variances.values, self._rng)
        self.biases = drawn[0].totals.astype(np.float32)
        self.evidence = [level.evidence for level in drawn]
        return self.biases.take(self.bins.parents[0]) - former

    def draw_weights(
        self, errors: Floats, precisions: Floats, weights: Floats, shape: int
    ) -> float:
        """Change them in place, and return the sum of the squared errors, each at its precision."""
        squares = group_sums(
            self.owners - self.rows.start, precisions * errors**2, len(self._counts)
        )
        weights[self.rows] = self._rng.gamma(shape + self._counts / 2) / (shape + squares / 2)
        return float(squares @ weights[self.rows])


class UnequalErrors(Errors):
    """Draws the weights and the biases in time, and keeps those biases off the targets."""

    def __init__(self, train: Ratings, rng: np.random.Generator, times: Floats | None) -> None:
        super().__init__(train, rng)
        self.average = Average()
        """Of the variance, the variances of the users' bins, and the items' biases in time."""
        self._user_variances = BinVariances(len(USER_WIDTHS))
        self._item_variances = BinVariances(len(ITEM_WIDTHS))
        self._errors = np.empty(len(train), dtype=np.float32)
        # Where each of the items' ratings is among the users'.
        self._places, numbers = np.empty_like(train.items), np.arange(len(train), dtype=np.int32)
        loops.regroup(
            train.items, train.by_item.starts, numbers, None, None, self._places, None, None
        )
        self._user_pieces, self._item_pieces = _pieces(train, rng), _pieces(train.by_item, rng)
        if times is not None:
            parallel_map(
                lambda piece: piece.divide(times[piece.span], USER_WIDTHS, keep_keys=False),
                self._user_pieces,
            )
            parallel_map(
                lambda piece: piece.divide(
                    times[self._places[piece.span]], ITEM_WIDTHS, keep_keys=True
                ),
                self._item_pieces,
            )

    @property
    def item_keys(self) -> Offsets | None:
        """Of the items' bins, if there are times."""
        keys = [piece.bins.keys[0] for piece in self._item_pieces if piece.bins]
        return np.concatenate(keys) if keys else None

    def draw(self, users: Singles, items: Singles, *, averaged: bool) -> None:
        parallel_map(partial(self._draw_users, *negated_sides(users, items)), self._user_pieces)
        squares = sum(parallel_map(self._draw_items, self._item_pieces))
        self._draw_variance(squares * self.variance, len(self._train))
        self._user_variances.improve([p.evidence for p in self._user_pieces if p.bins])
        self._item_variances.improve([p.evidence for p in self._item_pieces if p.bins])
        if averaged:
            drift = np.concatenate([piece.biases for piece in self._item_pieces])
            self.average.add(self.variance, self._user_variances.values, drift)

    def _draw_users(self, left: Singles, right: Singles, piece: Piece) -> None:
        targets, weights = self.users.rows.values[piece.span], self.users.weights
        errors = add_products(targets.copy(), piece.owners, piece.partners, left, right)
        precisions = self.items.weights.take(piece.partners) / self.variance
        change = piece.draw_biases(errors, precisions, weights, self._user_variances)
        targets -= change
        errors -= change
        piece.draw_weights(errors, precisions, weights, USER_SHAPE)
        self._errors[piece.span] = errors

    def _draw_items(self, piece: Piece) -> float:
        places, weights = self._places[piece.span].astype(np.intp), self.items.weights
        errors = self._errors.take(places).astype(np.float64)
        precisions = self.users.weights.take(piece.partners) / self.variance
        if piece.bins:
            change = piece.draw_biases(errors, precisions, weights, self._item_variances)
            errors -= change
            targets = self.users.rows.values.take(places) - change
            self.items.rows.values[piece.span] = self.users.rows.values[places] = targets
        return piece.draw_weights(errors, precisions, weights, ITEM_SHAPE)


def _pieces(ratings: Ratings, rng: np.random.Generator) -> list[Piece]:
    spans = blocks(ratings.starts, RATINGS_PER_PIECE)
    return list(map(partial(Piece, ratings), spans, rng.spawn(len(spans)), strict=True))
