"""The settings that all models have."""

from typing import Literal

from pydantic import Field

from recbench.core.settings import Schema


class Settings(Schema):
    """The base of every model's settings."""

    fallback: Literal["none", "user-mean", "item-mean", "baseline"] = Field(
        default="none", description="What to predict where the model abstains"
    )
    support_damping: float = Field(
        default=20, ge=0, description="In lists, an item with this many ratings is half trusted"
    )
    seed: int | None = Field(default=None, ge=0, description="Replaces the experiment's seed")
