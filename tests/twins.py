"""Plain NumPy twins of the kernels, written from the formulas. Matrices have NaN in their gaps."""

import numpy as np
from scipy.stats import rankdata


def funk(matrix, p, q, epochs, rate, annealing, penalty, cache=True):
    """The serial loop. `p` and `q` are factors x users and factors x items."""
    p, q = p.copy(), q.copy()
    cells = list(zip(*np.nonzero(~np.isnan(matrix)), strict=True))
    for f in range(len(p)):
        used = slice(f + 1 if cache else None)
        for epoch in range(epochs):
            a = rate / (1 + epoch / annealing)
            for u, i in cells:
                error = matrix[u, i] - p[used, u] @ q[used, i]
                p[f, u], q[f, i] = (
                    p[f, u] + a * (error * q[f, i] - penalty * p[f, u]),
                    q[f, i] + a * (error * p[f, u] - penalty * q[f, i]),
                )
    return p.T, q.T


def sgd(ratings, p, q, user_biases, item_biases, rate, penalty, bias_rate, bias_penalty):
    for u, i, value in ratings.tolist():
        error = value - user_biases[u] - item_biases[i] - p[u] @ q[i]
        user_biases[u] += bias_rate * (error - bias_penalty * user_biases[u])
        item_biases[i] += bias_rate * (error - bias_penalty * item_biases[i])
        p[u], q[i] = (
            p[u] + rate * (error * q[i] - penalty * p[u]),
            q[i] + rate * (error * p[u] - penalty * q[i]),
        )


def svdpp(users, p, q, y, user_biases, item_biases, rate, penalty, bias_rate, bias_penalty):
    for ratings in users:
        rated, root = ratings["item"], np.sqrt(len(ratings))
        for u, i, value in ratings.tolist():
            both = p[u] + y[rated].sum(axis=0) / root
            error = value - user_biases[u] - item_biases[i] - both @ q[i]
            user_biases[u] += bias_rate * (error - bias_penalty * user_biases[u])
            item_biases[i] += bias_rate * (error - bias_penalty * item_biases[i])
            p[u] += rate * (error * q[i] - penalty * p[u])
            y[rated] += rate * (error * q[i] / root - penalty * y[rated])
            q[i] += rate * (error * both - penalty * q[i])


def rescaled(matrix, p, q, penalty):
    """One multiplicative update of p."""
    rated = ~np.isnan(matrix)
    given = (rated * (p @ q.T)) @ q + penalty * rated.sum(axis=1, keepdims=True) * p
    return p * (np.nan_to_num(matrix) @ q) / given


def slope_one(matrix):
    gaps = np.ma.masked_invalid(matrix[:, :, None] - matrix[:, None, :]).mean(axis=0)
    predictions = np.full(matrix.shape, np.nan)
    for u, row in enumerate(matrix):
        if (rated := ~np.isnan(row)).any():
            predictions[u] = row[rated].mean() + gaps[:, rated].mean(axis=1).filled(np.nan)
    return predictions


def ridge(row, features, penalty, prior_mean):
    """The solution, and the matrix of the normal equations."""
    x, y = features[~np.isnan(row)], row[~np.isnan(row)]
    gram = x.T @ x + penalty
    return np.linalg.solve(gram, x.T @ y + penalty @ prior_mean), gram


def minimize_entry(matrix, u, v, row, factor):
    """Set u[row, factor], where the matrix is about u @ v.T."""
    rated = ~np.isnan(matrix[row])
    rest = matrix[row, rated] - np.delete(v[rated], factor, 1) @ np.delete(u[row], factor)
    if (weight := v[rated, factor] @ v[rated, factor]) > 0:
        u[row, factor] = v[rated, factor] @ rest / weight


def similarity(matrix, a, b, name, scale, relevant):
    x, y = matrix[a], matrix[b]
    both, either = ~np.isnan(x + y), ~np.isnan(x) | ~np.isnan(y)
    if a == b or not both.any():
        return np.nan
    closeness = 1 - ((x - y) / (scale[1] - scale[0])) ** 2

    def cosine(change, where):
        left, right = (np.nan_to_num(change(row))[where].round(13) for row in (x, y))
        norms = np.linalg.norm(left) * np.linalg.norm(right)
        return left @ right / norms if norms else np.nan

    def centered(row):
        return row - np.nanmean(row)

    def singularities():
        high = 1 - (matrix >= relevant).sum(axis=0) / len(matrix)
        low = 1 - (matrix < relevant).sum(axis=0) / len(matrix)
        liked = (x >= relevant).astype(int) + (y >= relevant)
        weights = [low**2, low * high, high**2]
        groups = [(closeness * w)[both & (liked == n)] for n, w in enumerate(weights)]
        return sum(group.mean() for group in groups if len(group)) / 3

    return {
        "msd": lambda: closeness[both].mean(),
        "jmsd": lambda: closeness[both].sum() / either.sum(),
        "jaccard": lambda: both.sum() / either.sum(),
        "cosine": lambda: cosine(lambda row: row, both),
        "full-cosine": lambda: cosine(lambda row: row, either),
        "pearson": lambda: cosine(centered, both),
        "centered-cosine": lambda: cosine(centered, either),
        "constrained-pearson": lambda: cosine(lambda row: row - sum(scale) / 2, both),
        "spearman": lambda: cosine(lambda row: centered(rankdata(row, nan_policy="omit")), both),
        "singularities": singularities,
    }[name]()


def knn(matrix, similarities, k, neighborhood, aggregation, relevant):
    means = np.array([np.nanmean(row) if (row == row).any() else np.nan for row in matrix])
    predictions = np.full(matrix.shape, np.nan)
    for u, row in enumerate(similarities.round(11)):
        ranked = sorted(np.flatnonzero(~np.isnan(row)), key=lambda v, row=row: (-row[v], v))
        for i in range(matrix.shape[1]):
            if neighborhood == "fixed":
                group = [v for v in ranked[:k] if not np.isnan(matrix[v, i])]
            else:
                group = [v for v in ranked if not np.isnan(matrix[v, i]) and row[v] > 0][:k]
            s, r, m = row[group], matrix[group, i], means[group]
            weights = {"deviation": s, "z-score": s, "weighted": s.clip(0)}.get(aggregation, s**0)
            if not np.abs(weights).sum():
                continue
            if aggregation == "votes":
                predictions[u, i] = (r >= relevant).sum()
            elif aggregation == "z-score":
                own, *theirs = (np.nanstd(matrix[v]) or np.nanstd(matrix) for v in (u, *group))
                predictions[u, i] = means[u] + own * weights @ ((r - m) / theirs) / np.abs(s).sum()
            elif aggregation.endswith("deviation"):
                predictions[u, i] = means[u] + weights @ (r - m) / np.abs(weights).sum()
            else:
                predictions[u, i] = weights @ r / weights.sum()
    return predictions


def top_lists(matrix, scores, n, damping):
    counts = (~np.isnan(matrix)).sum(axis=0)
    trust = counts / (counts + damping) if damping else 1
    lists = []
    for rated, row in zip(matrix, scores, strict=True):
        mean = np.nanmean(row[:: -(-len(row) // 128)])
        damped = mean + (row - mean) * trust
        open_items = np.flatnonzero(np.isnan(rated) & ~np.isnan(row))
        lists.append(sorted(open_items, key=lambda i, damped=damped: (-damped[i], i))[:n])
    return lists
