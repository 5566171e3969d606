"""The scale of ratings, and where on it a rating counts as liked."""

type Scale = tuple[float, float]
"""The lowest and the highest possible rating."""


def lowest_relevant(given: float | None, scale: Scale) -> float:
    """The lowest rating that counts as liked: the user's choice, or three quarters up the scale."""
    low, high = scale
    return float(f"{low + 0.75 * (high - low):.12g}") if given is None else given


def with_slack(level: float, scale: Scale) -> float:
    """Just below `level`, so that a rating that equals it on paper is sure to reach it."""
    return level - 1e-6 * (scale[1] - scale[0])
