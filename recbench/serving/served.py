"""The methods that users call on any model. They take and give ids, and never indices."""

from collections.abc import Iterator
from pathlib import Path
from typing import Self

from numpy.typing import ArrayLike

from recbench.contract import training
from recbench.contract.recommender import Data, Recommender
from recbench.core.arrays import Reals
from recbench.core.errors import InputError
from recbench.core.files import expanded
from recbench.core.table import Table
from recbench.data.transforms import as_newcomers
from recbench.serving import model_files
from recbench.serving.explanations import explanation
from recbench.serving.lists import recommendations
from recbench.serving.predictions import asked_pairs, intervals, predictions
from recbench.serving.similar import By, nearest


class Served(Recommender[Data]):
    """A recommender with its public methods. Ids are text, and the number 7 stands for "7"."""

    def fit(self, ratings: Data, *, seed: int = 0, split: int = 0) -> Self:
        """Learn from `ratings`, in place of any earlier fit, and return the model.

        `seed` and `split` pick the stream of random numbers, as they do in an experiment.
        """
        training.fit(self, ratings, seed, split)
        return self

    def predict(self, users: ArrayLike, items: ArrayLike, times: ArrayLike | None = None) -> Reals:
        """The predicted rating of each pair of ids, or its score from a model that only ranks.

        `users` and `items` have one length, or one of them is a single id. A rating lies within
        the scale, and is NaN where the model abstains. Unknown ids cause a warning. A model that
        knows of time also uses `times`, which are dates or seconds since 1970.

            model.predict([1, 1, 2], [10, 20, 10])
        """
        return predictions(self, asked_pairs(self._fitted, users, items, times))

    def predict_interval(
        self, users: ArrayLike, items: ArrayLike, times: ArrayLike | None = None, level: float = 0.9
    ) -> Table:
        """A table of each `prediction`, with a `low` and a `high` for the rating itself.

        About the share `level` of ratings lie between them. The model must know its uncertainty.
        """
        return intervals(self, asked_pairs(self._fitted, users, items, times), level)

    def recommend(
        self, users: ArrayLike | None = None, n: int = 10, min_score: float | None = None
    ) -> Table:
        """The best `n` unseen items for each of `users`, or for all users if none is given.

        The table has a row per listed item, with `user`, `rank`, `item`, the `score` that orders
        the list, a model of ratings' `prediction`, and any `title`. Rows whose prediction, or
        else score, is below `min_score` are left out.

            model.recommend([1, 2], n=5).item
        """
        return Table.joined(list(self.recommend_in_batches(users, n, min_score)))

    def recommend_in_batches(
        self, users: ArrayLike | None = None, n: int = 10, min_score: float | None = None
    ) -> Iterator[Table]:
        """`recommend`, some thousands of users at a time."""
        return recommendations(self._fitted, users, n, min_score)

    def fold_in(self, ratings: Data) -> Self:
        """A model that serves the users in `ratings` instead, with no refit.

        A user whom this model knows keeps their earlier ratings. This model stays as it is.

            model.fold_in(newcomers).recommend(n=5)
        """
        training.require_kind(self._fitted, ratings)
        return training.folded_in(self, as_newcomers(ratings, self.train))

    def similar_items(self, item: ArrayLike, n: int = 10, by: By = "similarity") -> Table:
        """The `n` items nearest to one item, or to each of several.

        The table has `of` (the item asked about), `rank`, `item`, `similarity` and any `title`.
        With `by="distance"`, a factor model gives the Euclidean `distance` between factors.
        """
        return nearest(self._fitted, "item", item, n, by)

    def similar_users(self, user: ArrayLike, n: int = 10, by: By = "similarity") -> Table:
        """`similar_items`, for users."""
        return nearest(self._fitted, "user", user, n, by)

    def explain(self, user: object, item: object) -> Table:
        """A row for each `part` of one prediction, with its `contribution`, and last their sum."""
        return explanation(self._fitted, user, item)

    def save(self, path: str | Path) -> None:
        """Write the model, with what it `needs` of its training data, for `load_model`."""
        model_files.write_model(self._fitted, expanded(path))

    @property
    def _fitted(self) -> Self:
        if not hasattr(self, "train"):
            raise InputError(f"this {self.name} model has not been fitted. Call `fit` first.")
        return self
