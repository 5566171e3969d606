"""The kinds of setting that several models share."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from recbench.contract.recommender import Recommender, own_name
from recbench.models import registry


def described(model: Any) -> Any:
    """A nested model, given as a name, a mapping or an object, with its defaults filled in."""
    if not isinstance(model, Recommender):
        written = registry.long_form(model)
        return registry.build(written).description if isinstance(written, dict) else written
    if registry.model_class(name := own_name(type(model))) is not type(model):
        raise ValueError(f"another class has since taken the name '{name}'. Give each its own.")
    return model.description


NestedModel = Annotated[dict[str, Any], BeforeValidator(described)]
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
