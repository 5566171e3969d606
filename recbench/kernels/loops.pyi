import numpy as np
from numpy.typing import NDArray

from recbench.core.arrays import Floats, Indices, Offsets, Reals, Singles

FUNK_GROUP: int

class Relay:
    def __init__(self, count: int) -> None: ...
    def close(self) -> None: ...

def instruction_sets() -> list[str]: ...
def count_groups(groups: Indices, counts: Offsets) -> None: ...
def sum_groups(groups: Indices, values: Floats, sums: Floats) -> None: ...
def regroup(
    groups: Indices,
    starts: Offsets,
    keys: Indices,
    values: Floats,
    sorted_keys: Indices,
    sorted_values: Floats,
) -> None: ...
def sum_partners(starts: Offsets, partners: Indices, values: Floats, sums: Floats) -> None: ...
def spread_to_partners(
    starts: Offsets, partners: Indices, values: Floats, sums: Floats
) -> None: ...
def funk_levels(
    users: Indices,
    items: Indices,
    stage_of: Indices,
    user_level: Indices,
    item_level: Indices,
    levels: Indices,
) -> None: ...
def funk_order(levels: Indices, starts: Offsets, order: Indices) -> None: ...
def funk_worker(
    worker: int,
    workers: int,
    relay: Relay,
    rate: Floats,
    tiles: Offsets,
    users: Indices,
    items: Indices,
    residuals: Floats,
    p: Floats,
    q: Floats,
    regularization: float,
) -> None: ...
def funk_epoch_uncached(
    users: Indices,
    items: Indices,
    targets: Floats,
    p: Floats,
    q: Floats,
    factor: int,
    rate: float,
    regularization: float,
) -> None: ...
def movement(values: Floats, before: Floats) -> tuple[float, float]: ...
def shuffle_into_tiles(
    users: Indices,
    items: Indices,
    values: Floats,
    mean: float,
    tile_of_item: Indices,
    starts: Offsets,
    dice: NDArray[np.uint32],
    tiled: NDArray[np.void],
) -> None: ...
def sgd_tile(
    ratings: NDArray[np.void],
    user_factors: Singles,
    item_factors: Singles,
    user_biases: Singles,
    item_biases: Singles,
    rate: float,
    regularization: float,
    bias_rate: float,
    bias_regularization: float,
) -> None: ...
def solve_ridge(
    starts: Offsets,
    columns: Indices,
    targets: Floats,
    features: Singles,
    column_offsets: Singles,
    prior: Singles,
    prior_weights: Singles,
    scratch: Singles,
    solutions: Singles,
) -> None: ...
def minimize_entries(
    entries: Offsets,
    starts: Offsets,
    partners: Indices,
    edges: Indices,
    residuals: Floats,
    factors: Floats,
) -> None: ...
def co_rating_sums(
    users: Indices,
    starts: Offsets,
    items: Indices,
    values: Floats,
    rater_starts: Offsets,
    raters: Indices,
    rater_values: Floats,
    singularities: Floats | None,
    relevant: float,
    cells: Floats,
    ends: Offsets,
    others: Indices,
    sums: Floats,
) -> None: ...
def vote_on_pairs(
    ends: Offsets,
    neighbors: Indices,
    weights: Floats,
    step_of: Indices,
    fixed: bool,
    average: bool,
    bases: Floats,
    tally: Floats,
    rater_starts: Offsets,
    raters: Indices,
    opinions: Floats,
    pair_ends: Offsets,
    items: Indices,
    scratch: Indices,
    marks: NDArray[np.uint64],
    predictions: Floats,
) -> None: ...
def vote_on_all(
    ends: Offsets,
    neighbors: Indices,
    weights: Floats,
    step_of: Indices,
    fixed: bool,
    average: bool,
    bases: Floats,
    tally: Floats,
    starts: Offsets,
    items: Indices,
    opinions: Floats,
    scratch: Indices,
    predictions: Floats,
) -> None: ...
def pack_neighbors(
    ends: Offsets,
    neighbors: Indices,
    similarities: Floats,
    selves: Indices,
    positive: bool,
    grid: float,
    index_bits: int,
    kept_ends: Offsets,
    keys: Offsets,
) -> None: ...
def add_dot_products(
    users: Indices, items: Indices, user_factors: Reals, item_factors: Reals, scores: Floats
) -> None: ...
def keep_best(
    tile: Reals,
    users: Indices,
    first_item: int,
    starts: Offsets,
    seen: Indices,
    means: Floats,
    trust: Reals,
    best_scores: Floats,
    best_items: Indices,
    covered: Offsets,
) -> None: ...
def sort_heaps(scores: Floats, items: Indices) -> None: ...
