"""The two classes to build a model on."""

from recbench.contract.rating_predictor import RatingPredictor
from recbench.contract.recommender import Column, Data, Recommender
from recbench.data.ratings import Ratings
from recbench.models import registry
from recbench.serving.served import Served


class ListModel(Served[Data]):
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


class Model(ListModel[Ratings], RatingPredictor):
    """A way to predict ratings, and so to rank items too.

    A subclass sets a `name`, and writes `learn` and `estimate`.
    """

    @property
    def needs(self) -> frozenset[Column]:
        return frozenset(["values"])
