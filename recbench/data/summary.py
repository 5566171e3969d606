"""What was read, for people and for programs."""

import hashlib
import json
from dataclasses import dataclass
from typing import Literal

import numpy as np

from recbench.data.interactions import Interactions
from recbench.data.ratings import Ratings
from recbench.data.scale import Scale


@dataclass(frozen=True, kw_only=True)
class Facts:
    name: str
    synthetic: bool
    feedback: Literal["explicit", "implicit"] = "explicit"
    ratings: int
    """The number of pairs, whatever the feedback."""
    users: int
    items: int
    mean: float | None
    scale: Scale | None
    duplicates: int
    notes: tuple[str, ...]


def summary(data: Interactions) -> str:
    return "\n  ".join([repr(data), *data.origin.notes])


def facts(data: Interactions) -> Facts:
    return Facts(
        name=data.origin.name,
        synthetic=data.origin.synthetic,
        feedback=data.feedback,
        ratings=len(data),
        users=data.n_users,
        items=data.n_items,
        mean=data.mean if isinstance(data, Ratings) else None,
        scale=data.scale if isinstance(data, Ratings) else None,
        duplicates=data.origin.duplicates,
        notes=data.origin.notes,
    )


def digest(data: Interactions) -> str:
    """A SHA-256 of everything in the data that can change a fit, however the file spelled it."""
    sides = data.user_info, data.item_info
    texts = [data.user_ids.labels, data.item_ids.labels, *(side.titles for side in sides)]
    scale = list(map(float, data.scale)) if isinstance(data, Ratings) else None
    words = [texts, [side.feature_names for side in sides], scale]
    hashed = hashlib.sha256(json.dumps(words, default=np.ndarray.tolist).encode())
    features = (side.features for side in sides)
    repeats = vars(data.repeats).values() if data.repeats else ()
    for array in (data.users, data.items, data.values, data.times, *features, *repeats):
        hashed.update(b"none" if array is None else np.ascontiguousarray(array).data)
    return hashed.hexdigest()
