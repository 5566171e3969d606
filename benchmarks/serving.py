"""How long a fitted model takes over one request, and over `similar --all`, on MovieLens 1M."""

import timeit
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import recbench
from benchmarks.measuring import command, figure, publish
from recbench.models import registry
from recbench.models.built_in import BUILT_IN

USERS = 200


def main() -> None:
    ratings, rows = recbench.load("ml-1m"), []
    stock = ratings.item_ids.labels[::2].tolist()
    users = np.random.default_rng(0).choice(ratings.user_ids.labels, USERS, replace=False)
    for name in BUILT_IN:
        model = registry.build({"model": name}).fit(ratings)
        requests = (partial(model.recommend, user, items=stock) for user in users)
        first, *later = (1000 * timeit.timeit(request, number=1) for request in requests)
        times = {"First": first, "Median": np.median(later), "95th": np.quantile(later, 0.95)}
        cells = {f"{title} (ms)": figure(value) for title, value in times.items()}
        rows.append({"Model": f"`{name}`", **cells, "`similar --all` (s)": _similar(model)})
    publish("serving", rows)


def _similar(model: recbench.ListModel) -> str:
    try:
        model.similar_items(1)
    except recbench.InputError:
        return ""
    with TemporaryDirectory() as name:
        model.save(Path(name, "model.npz"))
        return figure(command("similar model.npz --all", Path(name))[0])


if __name__ == "__main__":
    main()
