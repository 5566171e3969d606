"""myFM: Bayesian matrix factorization by Gibbs sampling. Its sampler has one thread."""

import numpy as np
from myfm import MyFMRegressor, RelationBlock
from scipy.sparse import csr_matrix, diags, hstack, identity

from benchmarks.peers import sides
from benchmarks.peers.clock import Clock
from benchmarks.peers.split import Floats, Split, Triples

DAY, PUBLISHED_SWEEPS = 86_400, 512


def bayesian_mf(split: Split, clock: Clock) -> Floats:
    data, model = _one_hot(split.train, split.shape), MyFMRegressor(rank=sides.GIBBS_FACTORS)
    with clock:
        model.fit(
            data, split.train.values, n_iter=sides.GIBBS_SWEEPS, group_shapes=list(split.shape)
        )
    return model.predict(_one_hot(split.test, split.shape), n_workers=sides.THREADS)


def bayesian_svdpp(split: Split, clock: Clock) -> Floats:
    """Its published model and settings: ids, each side's implicit set, and the day."""
    (n_users, n_items), train = split.shape, split.train
    rated = csr_matrix((np.ones(len(train.users)), (train.users, train.items)), split.shape)
    tables = _with_own_ids(rated), _with_own_ids(rated.T.tocsr())
    days, day_of = np.unique(
        np.append(split.train_times, split.test_times) // DAY, return_inverse=True
    )
    dates = identity(len(days), format="csr")[day_of]

    def blocks(ratings: Triples) -> list[RelationBlock]:
        return list(map(RelationBlock, ratings[:2], tables))

    model, count = MyFMRegressor(rank=sides.GIBBS_FACTORS), len(train.users)
    given = dates[:count], train.values, blocks(train)
    with clock:
        groups = [len(days), n_users, n_items, n_items, n_users]
        model.fit(*given, n_iter=PUBLISHED_SWEEPS, group_shapes=groups)
    return model.predict(dates[count:], blocks(split.test), n_workers=sides.THREADS)


def _with_own_ids(rated: csr_matrix) -> csr_matrix:
    """For each row, a one for itself, and then its n entries as 1 / √n."""
    sets = diags(np.diff(rated.indptr).clip(min=1) ** -0.5) @ rated
    return hstack([identity(rated.shape[0]), sets], format="csr")


def _one_hot(ratings: Triples, shape: tuple[int, int]) -> csr_matrix:
    """A row per rating, with ones in its user's column and in its item's."""
    columns = np.column_stack([ratings.users, shape[0] + ratings.items]).ravel()
    starts = np.arange(0, len(columns) + 1, 2)
    return csr_matrix((np.ones(len(columns)), columns, starts), (len(ratings.users), sum(shape)))
