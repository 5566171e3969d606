import numpy as np
from numpy.typing import NDArray

from recbench.core.arrays import Floats, Indices, Offsets, Reals, Singles
from recbench.kernels.arguments import CompressedRows, NeighborLists, SparseRows, VoteRule

FUNK_GROUP: int

class Relay:
    def __init__(self, count: int) -> None: ...
    def close(self) -> None: ...

ROWS_ABREAST: int

def instruction_sets() -> list[str]: ...
def are_sorted_pairs(users: Indices, items: Indices, n_users: int, n_items: int) -> bool: ...
def count_groups(groups: Indices, counts: Offsets) -> None: ...
def sum_groups(groups: Indices, values: Floats, sums: Floats) -> None: ...
def regroup(
    groups: Indices,
    starts: Offsets,
    keys: Indices,
    values: Floats | None,
    times: Floats | None,
    sorted_keys: Indices,
    sorted_values: Floats | None,
    sorted_times: Floats | None,
) -> None: ...
def sum_partners(starts: Offsets, partners: Indices, values: Floats, sums: Floats) -> None: ...
def add_to_partners(starts: Offsets, partners: Indices, values: Floats, sums: Floats) -> None: ...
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
    rows: SparseRows,
    features: Singles,
    column_offsets: Singles,
    prior: Singles,
    prior_weights: Singles,
    scratch: Singles,
    solutions: Singles,
    noise: Singles | None,
) -> None: ...
def descend_with_sets(
    starts: Offsets,
    ratings: NDArray[np.void],
    order: Indices,
    user_factors: Singles,
    item_factors: Singles,
    set_factors: Singles,
    user_biases: Singles,
    item_biases: Singles,
    rate: float,
    regularization: float,
    bias_rate: float,
    bias_regularization: float,
    scratch: Singles,
) -> None: ...
def rescale_factors(
    rows: SparseRows,
    lowest: float,
    others: Singles,
    regularization: float,
    scratch: Singles,
    factors: Singles,
) -> None: ...
def mean_over_histories(
    rows: SparseRows,
    history: SparseRows,
    pair_ends: Offsets,
    users: Indices,
    cells: Floats,
    means: Floats,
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
    by_user: SparseRows,
    by_item: SparseRows,
    singularities: Floats | None,
    relevant: float,
    cells: Floats,
    ends: Offsets,
    others: Indices,
    sums: Floats,
) -> None: ...
def vote_on_pairs(
    nearest: NeighborLists,
    bases: Floats,
    rule: VoteRule,
    values_by_item: SparseRows,
    n_raters: int,
    pair_ends: Offsets,
    items: Indices,
    predictions: Floats,
) -> None: ...
def vote_on_all(
    nearest: NeighborLists,
    bases: Floats,
    rule: VoteRule,
    values_by_user: SparseRows,
    predictions: Floats,
) -> None: ...
def vote_abreast(
    nearest: NeighborLists,
    bases: Floats,
    sizes: Offsets,
    average: bool,
    values_by_item: SparseRows,
    rank_of: NDArray[np.uint16],
    weight_of: Floats,
    ranks: NDArray[np.uint16],
    predictions: Floats,
) -> None: ...
def pack_neighbors(
    found: SparseRows,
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
def sum_scores(scores: Reals, sums: Floats, counts: Floats) -> None: ...
def damp_scores(tile: Reals, centers: Floats, trust: Reals) -> None: ...
def keep_best(
    tile: Reals,
    users: Indices,
    first_item: int,
    starts: Offsets,
    seen: Indices,
    ranks: Indices,
    best_scores: Floats,
    best_items: Indices,
    covered: Offsets,
) -> None: ...
def sort_heaps(scores: Floats, items: Indices) -> None: ...
def multiply_sparse(left: CompressedRows, right: CompressedRows, products: Singles) -> None: ...
def multiply_dense(left: CompressedRows, right: Singles, products: Singles) -> None: ...
def transpose(
    band: CompressedRows, first_row: int, free: Offsets, rows: Indices, values: Singles
) -> None: ...
def keep_largest(
    matrix: CompressedRows,
    k: int,
    ranks: Indices,
    spare: Indices,
    counts: Offsets,
    columns: Indices,
    values: Singles,
) -> None: ...
def keep_largest_products(
    left: CompressedRows,
    right: CompressedRows,
    excluded: CompressedRows,
    row_norms: Singles | None,
    column_norms: Singles | None,
    shrinkage: float,
    k: int,
    ranks: Indices,
    scratch: Singles,
    spare: Indices,
    counts: Offsets,
    columns: Indices,
    values: Singles,
) -> None: ...
def multiply_panels(left: Singles, panels: Singles, products: Singles) -> None: ...
def sweep_elastic_nets(
    features: CompressedRows,
    squares: Singles,
    first: int,
    l1: float,
    l2: float,
    order: Indices,
    residuals: Singles,
    weights: Singles,
) -> float: ...
def solve_conjugate(
    matrix: CompressedRows,
    features: Singles,
    shared: Singles,
    penalties: Singles,
    spread: Singles,
    steps: int,
    tolerance: float,
    scratch: Singles,
    solutions: Singles,
) -> None: ...
def draw_triples(
    matrix: CompressedRows, owners: Indices, seed: int, triples: NDArray[np.void]
) -> None: ...
def rank_triples(
    triples: NDArray[np.void],
    user_factors: Singles,
    item_factors: Singles,
    biases: Singles,
    rate: float,
    regularization: float,
    learn_items: bool,
) -> None: ...
def fill_heaps(
    shortlists: CompressedRows,
    seen: CompressedRows,
    ranks: Indices,
    by_rank: Indices,
    taken_by: Indices,
    best_scores: Floats,
    best_items: Indices,
) -> None: ...
