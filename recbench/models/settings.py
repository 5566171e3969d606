"""The kinds of setting that several models share."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from recbench.contract.recommender import Recommender, own_name
from recbench.models import registry


def nested_model(written: Any) -> Any:
    """The model that a name, a mapping or an object stands for. Anything else stays as it is."""
    if not isinstance(written, Recommender):
        description = registry.long_form(written)
        return registry.build(description) if isinstance(description, dict) else written
    if registry.model_class(name := own_name(type(written))) is not type(written):
        raise ValueError(f"another class has since taken the name '{name}'. Give each its own.")
    return written


def described(written: Any) -> Any:
    """A nested model's description, with its defaults filled in."""
    return getattr(nested_model(written), "description", written)


SMALLEST, LARGEST = 1e-9, 10**9
"""Weights and counts between these keep their products within single precision."""

NestedModel = Annotated[dict[str, Any], BeforeValidator(described)]
Factors = Annotated[int, Field(ge=1, le=10_000, description="Number of factors")]
Epochs = Annotated[int, Field(ge=1, le=10**7, description="Most passes over the ratings")]
Weight = Annotated[float | None, Field(ge=SMALLEST, le=LARGEST)]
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


def space(**choices: Any) -> Mapping[str, Any]:
    """A `search_space` that no instance can change."""
    return MappingProxyType(choices)


def within(factor: float) -> dict[str, float]:
    return {"within": factor}


def between(low: float, high: float) -> dict[str, float]:
    return {"low": low, "high": high}
