"""The list models as their formulas read, on a dense matrix X of users x items."""

import numpy as np
from scipy.optimize import nnls


def top_k(matrix, k, ranks):
    """Each row's k largest positive entries. Among equals, the column of lower rank stays."""
    kept = np.zeros_like(matrix)
    for row, values in zip(kept, matrix, strict=True):
        best = np.lexsort((ranks, -values.astype(np.float32)))[:k]
        row[best] = values[best].clip(min=0)
    return kept


def off_diagonal(matrix):
    return matrix - np.diag(np.diag(matrix))


def inverse(values):
    return 1 / np.where(values > 0, values, np.inf)


def ease(x, regularization):
    p = np.linalg.inv(x.T @ x + regularization * np.eye(x.shape[1]))
    return off_diagonal(-p / np.diag(p))


def rp3beta(x, ranks, k, alpha, beta):
    degrees = (x > 0).sum(axis=0)
    to_users = ((x > 0) * inverse(degrees)).T ** alpha
    to_items = (x * inverse(x.sum(axis=1))[:, None]) ** alpha
    walks = top_k(off_diagonal(to_users @ to_items * inverse(degrees) ** beta), k, ranks)
    return top_k((walks * inverse(walks.sum(axis=1))[:, None]).T, k, ranks).T


def list_knn(x, ranks, k, shrinkage, asymmetry, weighting):
    if weighting == "bm25":
        lengths = x.sum(axis=0)
        x = 2.2 * x / (x + 1.2 * (0.25 + 0.75 * lengths / lengths.mean()))
    if weighting != "none":
        x = x * np.log(1 + x.shape[1] * inverse((x > 0).sum(axis=1)))[:, None]
        x = x / x[x > 0].mean()
    g = x.T @ x
    norms = np.outer(np.diag(g) ** asymmetry, np.diag(g) ** (1 - asymmetry))
    return top_k(off_diagonal(g * inverse(norms + shrinkage)).T, k, ranks).T


def slim(x, ranks, k, regularization, l1_share):
    """With w >= 0 the l1 term is linear, so each item is a non-negative least squares problem."""
    m, n = x.shape
    l1, l2 = m * regularization * l1_share, m * regularization * (1 - l1_share)
    weights = np.zeros((n, n))
    for j in range(n):
        others = np.arange(n) != j
        design = np.vstack([x[:, others], np.sqrt(l2) * np.eye(n - 1)])
        weights[others, j], _ = nnls(design, np.append(x[:, j], [-l1 / np.sqrt(l2)] * (n - 1)))
    return top_k(weights.T, k, ranks).T


def graph_filter(x, degree, flatness, factors, alpha, beta):
    items = np.where(x.any(axis=0), x.sum(axis=0), 1)
    r = np.sqrt(inverse(x.sum(axis=1)))[:, None] * x / np.sqrt(items)
    squares, vectors = np.linalg.eigh(r.T @ r)
    nodes = np.cos(np.pi * (np.arange(degree + 1) + 0.5) / (degree + 1))
    series = np.polyfit(nodes, 0.5 - 0.5 * np.sign(nodes) * np.abs(nodes) ** flatness, degree)
    is_top = (np.arange(len(squares))[::-1] < factors) & (squares > 1e-9)
    response = np.polyval(series, 1 - 2 * squares) + alpha * is_top
    return items[:, None] ** -beta * (vectors * response @ vectors.T) * items**beta


def ials_vectors(x, others, unseen_weight, regularization):
    """The best vector for each row of X, given those of its columns."""
    solved = []
    for row in x:
        penalty = regularization * ((row > 0).sum() + unseen_weight * len(row))
        system = others.T * (row + unseen_weight) @ others + penalty * np.eye(others.shape[1])
        solved.append(np.linalg.solve(system, others.T @ row))
    return np.array(solved)


def ials(x, items, epochs, **weights):
    """The scores after exact sweeps from these item vectors."""
    for _ in range(epochs):
        items = ials_vectors(x.T, ials_vectors(x, items, **weights), **weights)
    return ials_vectors(x, items, **weights) @ items.T


def bpr_steps(triples, users, items, biases, rate, regularization):
    for user, seen, unseen, weight in triples:
        w, better, worse = users[user].copy(), items[seen].copy(), items[unseen].copy()
        error = 1 / (1 + np.exp(w @ (better - worse) + biases[seen] - biases[unseen]))
        users[user] += rate * weight * (error * (better - worse) - regularization * w)
        items[seen] += rate * weight * (error * w - regularization * better)
        items[unseen] += rate * weight * (-error * w - regularization * worse)
        biases[seen] += rate * weight * (error - regularization * biases[seen])
        biases[unseen] += rate * weight * (-error - regularization * biases[unseen])
