"""What any model with a vector per user and per item can say: what is near, and why."""

from collections.abc import Callable

import numpy as np

from recbench.contract.recommender import Closeness
from recbench.core.arrays import Floats, Offsets, Reals, ratio
from recbench.core.table import Row

FACTORS_EXPLAINED = 10


def cosines(vectors: Floats, index: int, counts: Offsets, half_trusted: int) -> Closeness:
    """Each cosine with one vector, times n / (n + half_trusted) for its n interactions."""
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    plain = ratio(vectors @ vectors[index], norms * norms[index])
    return Closeness("similarity", plain * counts / (counts + half_trusted))


def distances(vectors: Floats, index: int) -> Closeness:
    return Closeness("distance", np.linalg.norm(vectors - vectors[index], axis=1))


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
