"""What was read, for people and for programs."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from recbench.data.interactions import Interactions
from recbench.data.ratings import Ratings
from recbench.data.scale import Scale


@dataclass(frozen=True)
class Facts:
    name: str
    synthetic: bool
    ratings: int
    users: int
    items: int
    mean: float
    scale: Scale
    duplicates: int
    notes: tuple[str, ...]


def summary(data: Interactions) -> str:
    return "\n  ".join([repr(data), *data.origin.notes])


def facts(data: Ratings) -> Facts:
    sizes: dict[str, Any] = {"ratings": len(data), "users": data.n_users, "items": data.n_items}
    return Facts(**vars(data.origin), **sizes, mean=data.mean, scale=data.scale)


def digest(data: Interactions) -> str:
    """A SHA-256 of everything in the data that can change a fit, however the file spelled it."""
    sides = data.user_info, data.item_info
    texts = [data.user_ids.labels, data.item_ids.labels, *(side.titles for side in sides)]
    scale = list(map(float, data.scale)) if isinstance(data, Ratings) else None
    words = [texts, [side.feature_names for side in sides], scale]
    hashed = hashlib.sha256(json.dumps(words, default=np.ndarray.tolist).encode())
    features = (side.features for side in sides)
    for array in (data.users, data.items, data.values, data.times, *features):
        hashed.update(b"none" if array is None else np.ascontiguousarray(array).data)
    return hashed.hexdigest()
