"""What is known of a user before their ratings' values: features, and how much and what they rated.

For items, pass the transposed ratings.
"""

from typing import NamedTuple

import numpy as np

from recbench.algebra.sparse import SparseMatrix
from recbench.algebra.subspace import rough_directions
from recbench.algebra.tall import gram, times
from recbench.core.arrays import Floats, Indices, Mask, Offsets, Singles, ratio
from recbench.data.ratings import Ratings
from recbench.models.bayesian.priors import Prior, Regressors

RARITY = 0.25
"""An item with n ratings counts n to minus this power in a set, since a common one says less."""
NEGLIGIBLE = 1e-5


class Expectation(NamedTuple):
    """A user's prior mean as a linear function of what is known of them."""

    constant: Floats
    feature_means: Floats
    feature_limits: Floats
    """The lowest and the highest value of each among those with ratings."""
    of_features: Floats
    of_count: Floats
    of_set: Singles
    """A row for each item."""

    def by_features(self, features: Floats) -> Floats:
        """A feature that is NaN counts as its mean."""
        features = features.clip(*self.feature_limits)
        means: Floats = (
            self.constant + np.nan_to_num(features - self.feature_means) @ self.of_features
        )
        return means

    def by_history(self, history: Ratings, train: Ratings) -> Floats:
        of_set = implicit_sets(history, train) @ self.of_set
        means: Floats = count_terms(history.user_counts, train) @ self.of_count + of_set
        return means


class Design:
    """Three groups of regressors, each without what the groups before it explain.

    Features come first, so that they alone can speak for a user with no ratings.
    """

    def __init__(
        self, train: Ratings, features: Floats | None, rng: np.random.Generator, rank: int
    ) -> None:
        rated, sets = train.user_counts > 0, implicit_sets(train, train)
        self._directions = rough_directions(sets, rank, rng)
        features = np.zeros((train.n_users, 0)) if features is None else features
        # Nothing is known of values beyond these, such as a year of 0 for a film with no date.
        self._feature_limits = np.array([features[rated].min(axis=0), features[rated].max(axis=0)])
        features = features.clip(*self._feature_limits)
        self._feature_means = features[rated].mean(axis=0)
        self._feature_scales = ratio(np.ones(1), features[rated].std(axis=0), 0)
        groups = [
            np.ones((train.n_users, 1)),
            (features - self._feature_means) * self._feature_scales,
            count_terms(train.user_counts, train),
            sets @ self._directions,
        ]
        self._ends = np.cumsum([group.shape[1] for group in groups])
        columns = np.hstack(groups, dtype=np.float32)
        del groups
        self._turn, sizes, group_of = _orthogonalized(columns, rated, self._ends)
        basis = times(columns, self._turn)
        basis[np.ix_(~rated, group_of > 1)] = 0
        self.regressors = Regressors(basis, sizes, group_of)

    def expectation(self, prior: Prior, *, rated: bool) -> Expectation:
        """For users with ratings, or for those without."""
        coefficients = prior.coefficients * (rated | (self.regressors.groups == 1))[:, None]
        one, of_features, of_count, of_set = np.split(self._turn @ coefficients, self._ends[:-1])
        features = (
            self._feature_means,
            self._feature_limits,
            of_features * self._feature_scales[:, None],
        )
        return Expectation(
            prior.center + one[0], *features, of_count, times(self._directions, of_set)
        )


def count_terms(counts: Offsets, train: Ratings) -> Floats:
    """The logarithm of each count and its square, within the range of the training users'."""
    fewest, most, mean, spread = train.activity
    logs = (np.log(counts.clip(fewest, most)) - mean) / (spread + 0.1)
    return np.column_stack([logs, logs**2])


def implicit_sets(history: Ratings, train: Ratings) -> SparseMatrix:
    """A row of length 1 for each user, or less for one with fewer items than any in training."""
    weights = (train.item_counts.clip(min=1) ** -RARITY).astype(np.float32)
    sets = SparseMatrix(history.starts, history.items, weights[history.items], history.n_items)
    fewest, *_ = train.activity
    fullness = (history.user_counts / fewest).clip(max=1)
    return sets.scale_rows(np.sqrt(ratio(fullness, sets.row_sums(2), 0)))


def _orthogonalized(columns: Singles, rated: Mask, ends: Offsets) -> tuple[Floats, Floats, Indices]:
    """The matrix that makes the columns `Regressors`, and those ones' sizes and groups.

    The first column is constant, and only serves to center the others.
    """
    products = gram(columns if rated.all() else columns[rated], np.float64)
    turn, sizes, groups = np.zeros((len(products), 0)), [], []
    for group, own in enumerate(np.split(np.eye(len(products)), ends[:-1], axis=1)):
        rest = own - turn @ (turn.T @ products @ own)
        squares, axes = np.linalg.eigh(rest.T @ products @ rest)
        real = squares > NEGLIGIBLE * max(1, np.diag(own.T @ products @ own).max(initial=0))
        turn = np.hstack([turn, rest @ axes[:, real] / np.sqrt(squares[real])])
        sizes += list(ratio(real.sum() * squares[real], squares[real].sum()))
        groups += [group] * real.sum()
    return turn[:, 1:], np.array(sizes[1:]), np.array(groups[1:], dtype=np.int32)
