"""The settings that all models have, and the kinds of setting that several share."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from recbench.core.settings import Schema
from recbench.models import registry


class Settings(Schema):
    """The base of every model's settings."""

    fallback: Literal["none", "user-mean", "item-mean", "baseline"] = Field(
        default="none", description="What to predict where the model abstains"
    )
    support_damping: float = Field(
        default=20, ge=0, description="In lists, an item with this many ratings is half trusted"
    )
    seed: int | None = Field(default=None, ge=0, description="Replaces the experiment's seed")


def _described(model: Any) -> Any:
    """A nested model, given as a name, a mapping or an object, with its defaults filled in."""
    if isinstance(model, str):
        model = {"model": model}
    if isinstance(model, dict):
        model = registry.build(model)
    return getattr(model, "description", model)


NestedModel = Annotated[dict[str, Any], BeforeValidator(_described)]
Factors = Annotated[int, Field(ge=1, le=10_000, description="Number of factors")]
Epochs = Annotated[int, Field(ge=1, le=10**7, description="Most passes over the ratings")]
Rate = Annotated[
    float | None, Field(gt=0, description="Step size; unset, it suits the ratings' spread")
]
Penalty = Annotated[
    float | None, Field(ge=0, description="The penalty λ; unset, it suits the ratings")
]
BiasPenalty = Annotated[
    float | None,
    Field(ge=0, description="λ for the biases; unset, `regularization` if that is set"),
]
Start = Annotated[
    float | None, Field(gt=0, description="Size of the random start; unset, it suits the spread")
]


def given_or(value: float | None, default: float) -> float:
    """The user's value, even if that is 0, or else the default that the data suggests."""
    return default if value is None else value
