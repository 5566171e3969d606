"""The settings that all models have."""

from typing import Literal

from pydantic import Field

from recbench.core.settings import Schema


class Settings(Schema):
    """The base of every model's settings."""

    fallback: Literal["none", "user-mean", "item-mean", "baseline"] | None = Field(
        default=None,
        description="What to predict where the model abstains; unset, baseline in experiments "
        "and for a list that would be empty",
    )
    support_damping: float | None = Field(
        default=None,
        ge=0,
        description="In lists, an item with this many ratings is half trusted; "
        "unset, 20 in `recommend` and 0 in experiments",
    )
    seed: int | None = Field(default=None, ge=0, description="Replaces the experiment's seed")
