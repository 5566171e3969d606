"""Ratings as SciPy sees them, for the models that use its algebra."""

from scipy.sparse import csr_array

from recbench.core.arrays import Floats
from recbench.data.ratings import Ratings


def as_sparse(ratings: Ratings, values: Floats) -> csr_array:
    """A users x items matrix that holds one of `values` in the place of each rating."""
    starts = ratings.starts.astype(ratings.items.dtype) if len(ratings) < 2**31 else ratings.starts
    return csr_array((values, ratings.items, starts), shape=(ratings.n_users, ratings.n_items))
