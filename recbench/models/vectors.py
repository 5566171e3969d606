"""What any model with a vector per user and per item can say: what is near, and why."""

from collections.abc import Callable

import numpy as np

from recbench.algebra.panels import Panels
from recbench.contract.recommender import Nearness
from recbench.contract.scorers import RowScorer
from recbench.core.arrays import Floats, Indices, Offsets, Reals, ratio
from recbench.core.table import Row
from recbench.models.factor_scorer import ProductScorer

FACTORS_EXPLAINED = 10


def cosines(vectors: Reals, counts: Offsets, half_trusted: int) -> Nearness:
    """Each cosine, times n / (n + half_trusted) for the n interactions of the one that is found."""
    units = ratio(vectors, np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    trusted = units * (counts / (counts + half_trusted)).astype(np.float32)[:, None]
    return Nearness("similarity", ProductScorer(units.__getitem__, trusted, Panels(trusted.T)))


def distances(vectors: Reals) -> Nearness:
    points = vectors.astype(np.float64)
    squares = np.einsum("ij,ij->i", points, points)

    def negated(asked: Indices) -> Floats:
        gaps = squares[asked, None] + squares - 2 * points[asked] @ points.T
        scores: Floats = -np.sqrt(gaps.clip(min=0))
        return scores

    return Nearness("distance", RowScorer(negated, len(points)))


def factor_name(factor: int) -> str:
    return f"factor {factor + 1}"


def factor_parts(user: Reals, item: Reals, name: Callable[[int], str] = factor_name) -> list[Row]:
    """The largest terms of the product of two vectors, and the rest together."""
    p, q = user.astype(float), item.astype(float)
    shown, rest = np.split(np.argsort(-np.abs(p * q), kind="stable"), [FACTORS_EXPLAINED])
    rows: list[Row] = [
        {"part": name(f), "contribution": p[f] * q[f], "user_value": p[f], "item_value": q[f]}
        for f in shown
    ]
    others = {"part": f"{len(rest)} smaller ones", "contribution": p[rest] @ q[rest]}
    return [*rows, others] if len(rest) else rows
