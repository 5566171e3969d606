"""The scale of ratings, and where on it a rating counts as liked."""

from typing import TypeAlias

Scale: TypeAlias = tuple[float, float]
"""The lowest and the highest possible rating."""


def lowest_relevant(given: float | None, scale: Scale) -> float:
    """The lowest rating that counts as liked: the user's choice, or three quarters up the scale."""
    low, high = scale
    return low + 0.75 * (high - low) if given is None else given
