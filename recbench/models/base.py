"""The two classes to build a model on."""

from typing import Any

from recbench.contract.rating_predictor import RatingPredictor
from recbench.contract.recommender import Column, Recommender
from recbench.core.errors import InputError
from recbench.data.interactions import Interactions
from recbench.data.ratings import Ratings
from recbench.models import registry
from recbench.serving.served import Served


class ListModel[Data: Interactions = Any](Served[Data]):
    """A way to rank items.

    A subclass sets a `name`, and writes `learn` and `score_items`.
    """

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if not cls.__module__.startswith("recbench.models."):
            registry.register(cls)
            # What its parent needs says nothing of what a user's own code reads.
            if "needs" not in vars(cls):
                cls.needs = vars(Recommender)["needs"]  # type: ignore[method-assign]
            # Nor can its parent vouch for what it stores of people.
            if "forget_users" not in vars(cls):
                cls.forget_users = _keeps_its_users  # type: ignore[method-assign]


class Model(ListModel[Ratings], RatingPredictor):
    """A way to predict ratings, and so to rank items too.

    A subclass sets a `name`, and writes `learn` and `estimate`.
    """

    @property
    def needs(self) -> frozenset[Column]:
        return frozenset(["values"])


def _keeps_its_users(self: Recommender) -> None:
    raise InputError(
        f"{self.name} may hold its users' data. Give it a method `forget_users` that drops any."
    )
