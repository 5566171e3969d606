"""What was read, for people and for programs."""

from typing import Any

from recbench.datasets.ratings import Ratings


def summary(data: Ratings) -> str:
    return "\n  ".join([repr(data), *data.origin.notes])


def facts(data: Ratings) -> dict[str, Any]:
    return {
        "name": data.origin.name,
        "synthetic": data.origin.synthetic,
        "ratings": len(data),
        "users": data.n_users,
        "items": data.n_items,
        "mean": data.mean,
        "scale": list(data.scale),
        "duplicates": data.origin.duplicates,
        "notes": list(data.origin.notes),
    }
