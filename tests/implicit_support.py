"""A small list model, and a purchase log, for the tests of implicit feedback."""

import numpy as np

import recbench


def dense(data):
    matrix = np.zeros((data.n_users, data.n_items))
    matrix[data.users, data.items] = 1 if data.values is None else data.values
    return matrix


def together():
    """Defined on demand, since each test has a registry of its own."""

    class Together(recbench.ListModel):
        name = "together"
        needs = frozenset(["values"])

        class Settings(recbench.Settings):
            power: float = 0.5

        def learn(self, train, rng):
            self.rows = dense(train)
            damping = (1 + train.item_counts) ** self.settings.power
            self.links = self.rows.T @ self.rows / np.outer(damping, damping)

        def score_items(self, users):
            return self.rows[users] @ self.links

        def adopt(self, newcomers):
            self.rows = dense(newcomers)

    return Together


def purchases(seed=0, rows=600):
    """Columns of users, items, quantities and times, with many repeats and ties."""
    rng = np.random.default_rng(seed)
    users, items = rng.integers(25, size=rows), rng.integers(30, size=rows)
    return users, items, rng.integers(1, 9, rows) / 10, 10**9 + rng.integers(100, size=rows)
