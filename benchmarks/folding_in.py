"""Folding in against a full refit on ML-1M, by how many ratings the new users give."""

from dataclasses import replace
from functools import partial

import numpy as np

import recbench
from benchmarks.measuring import figure, held_out, pairs, publish, rmse, seconds
from recbench.models import registry

MODELS = ("biased-mf", "als", "bayesian-mf", "bayesian-svdpp", "svdpp", "funk-svd")
GIVEN = (1, 5, 20, None)


def main() -> None:
    train, test = held_out(recbench.load("ml-1m"), share=0.2)
    rng = np.random.default_rng(1)
    is_new = rng.random(train.n_users) < 0.1
    old, test = ~is_new[train.users], test.select(is_new[test.users])
    turn = np.empty(len(train), dtype=int)
    turn[np.lexsort((rng.random(len(train)), train.users))] = (
        np.arange(len(train)) - train.starts[train.users]
    )
    one_user = np.flatnonzero(is_new)[0]
    rows = []
    for name in MODELS:
        model = registry.build({"model": name}).fit(train.select(old))
        row = {"Model": f"`{name}`"}
        for count in GIVEN:
            given = ~old & (turn < (count or len(train)))
            refitted = registry.build({"model": name}).fit(train.select(old | given))
            errors = [
                rmse(each.predict(*pairs(test)), test)
                for each in (model.fold_in(train.select(given)), refitted)
            ]
            row[f"{count or 'All'} given"] = "{:.3f} / {:.3f}".format(*errors)
        alone = train.select(train.users == one_user)
        newcomer = recbench.Ratings.from_arrays(*pairs(alone), alone.values, scale=train.scale)
        row["Fold in one (ms)"] = figure(1000 * seconds(partial(model.fold_in, newcomer)))
        row["Refit (ms)"] = figure(1000 * seconds(lambda model=model: model.fit(replace(train))))
        rows.append(row)
    publish("folding-in", rows)


if __name__ == "__main__":
    main()
