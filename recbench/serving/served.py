"""The methods that users call on any model. They take and give ids, and never indices."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self, get_args

from numpy.typing import ArrayLike, NDArray

from recbench.contract import training
from recbench.contract.recommender import By, Recommender, Side, replaces
from recbench.contract.scoring import Candidates
from recbench.core.arrays import Reals
from recbench.core.errors import InputError
from recbench.core.files import expanded
from recbench.core.table import Table
from recbench.data.interactions import Interactions
from recbench.data.transforms import as_newcomers
from recbench.serving import model_files
from recbench.serving.explanations import explanation
from recbench.serving.lists import anonymous_list, recommendations
from recbench.serving.lookup import allowed_items
from recbench.serving.predictions import asked_pairs, intervals, predictions
from recbench.serving.similar import nearest


class Served[Data: Interactions = Any](Recommender[Data]):
    """A recommender with its public methods. As an id, the number 7 stands for "7"."""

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

        >>> model.predict([1, 1, 2], [10, 20, 10])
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
        self,
        users: ArrayLike | None = None,
        n: int = 10,
        min_score: float | None = None,
        *,
        items: ArrayLike | None = None,
        exclude: ArrayLike | None = None,
        include_seen: bool = False,
        anonymous: bool = False,
    ) -> Table:
        """The best `n` unseen items for each of `users`, or for all users if none is given.

        The table has a row per listed item, with `user`, `rank`, `item`, the `score` that orders
        the list, a model of ratings' `prediction`, and any `title`.

        Lists hold only `items`, none of `exclude`, and nothing whose prediction, or else score,
        is below `min_score`. With `include_seen`, they may repeat what the user has had.
        `anonymous` asks instead for one list, for a visitor of whom nothing is known.

        >>> model.recommend([1, 2], n=5, items=in_stock).item
        """
        filters: dict[str, Any] = {"items": items, "exclude": exclude, "include_seen": include_seen}
        batches = self.recommend_in_batches(users, n, min_score, **filters, anonymous=anonymous)
        return Table.joined(list(batches))

    def recommend_in_batches(
        self,
        users: ArrayLike | None = None,
        n: int = 10,
        min_score: float | None = None,
        *,
        items: ArrayLike | None = None,
        exclude: ArrayLike | None = None,
        include_seen: bool = False,
        anonymous: bool = False,
    ) -> Iterator[Table]:
        """`recommend`, some thousands of users at a time."""
        allowed = allowed_items(self._fitted.train.item_ids, items, exclude)
        among = Candidates(allowed, include_seen, min_score)
        if not anonymous:
            return recommendations(self, users, n, among)
        if users is not None:
            raise InputError("anonymous: this is a list for nobody in particular. Give no users.")
        return iter([anonymous_list(self, n, among)])

    def fold_in(self, ratings: Interactions) -> Self:
        """A model that serves the users in `ratings` instead, with no refit.

        A user whom this model knows keeps their earlier ratings. Likes with no ratings count as
        the top of the scale. This model stays as it is.

        >>> model.fold_in(newcomers).recommend(n=5)
        """
        if not isinstance(ratings, Interactions):
            training.require_kind(self, ratings)
        return training.folded_in(self, as_newcomers(ratings, self._fitted.train))

    def without_users(self) -> Self:
        """A model that holds no user's id, history or factors, and serves by `fold_in`."""
        return training.without_users(self._fitted)

    def similar_items(
        self,
        item: ArrayLike | None = None,
        n: int = 10,
        by: By = "similarity",
        *,
        items: ArrayLike | None = None,
        exclude: ArrayLike | None = None,
    ) -> Table:
        """The `n` items nearest to one item, to each of several, or to each in the catalog.

        The table has `of` (the item asked about), `rank`, `item`, `similarity` and any `title`.
        With `by="distance"`, a factor model gives the Euclidean `distance` between factors.
        `items` and `exclude` filter the lists as in `recommend`.
        """
        allowed = allowed_items(self._fitted.train.item_ids, items, exclude)
        return Table.joined(list(nearest(self, "item", item, n, by, allowed)))

    def similar_users(self, user: ArrayLike, n: int = 10, by: By = "similarity") -> Table:
        """`similar_items`, for users."""
        return Table.joined(list(nearest(self._fitted, "user", user, n, by, None)))

    def ids(self, side: Side) -> NDArray[Any]:
        """The id of each "user" that it serves, or of each "item" in its catalog."""
        data = self._fitted.served_history if _known(side) == "user" else self._fitted.train
        ids: NDArray[Any] = data.ids_as_given(side).copy()
        return ids

    def embeddings(self, side: Side) -> Reals:
        """A row for each of `ids(side)`. A user's row times an item's is their pair's score."""
        if replaces(self, "estimate") or replaces(self, "score_items"):
            raise InputError(f"{self.name} has scores of its own, which no embeddings give.")
        return self._fitted.score_vectors(_known(side))

    def explain(self, user: object, item: object) -> Table:
        """A row for each `part` of one prediction, with its `contribution`, and last their sum."""
        return explanation(self._fitted, user, item)

    def save(self, path: str | Path) -> None:
        """Write the model, with what it `needs` of its training data, for `load_model`."""
        model_files.write_model(self._fitted, expanded(path))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings, as scikit-learn asks for them."""
        return self.settings.model_dump()

    def set_params(self, **settings: Any) -> Self:
        """Change settings for the next `fit`. What was learned with the old ones is dropped."""
        self.__dict__ = vars(type(self)(**self.get_params() | settings))
        return self

    def __sklearn_clone__(self) -> Self:
        return type(self)(**self.get_params())

    @property
    def _fitted(self) -> Self:
        if not hasattr(self, "train"):
            raise InputError(f"this {self.name} model has not been fitted. Call `fit` first.")
        return self


def _known(side: Side) -> Side:
    if side not in get_args(Side.__value__):
        raise InputError(f"side: should be 'user' or 'item', not {side!r:.40}.")
    return side
