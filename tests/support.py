"""Small datasets and shortcuts that many tests share."""

import csv
import io
import os
import subprocess
import sys
from contextlib import suppress

import numpy as np
import yaml
from msgspec import Struct
from msgspec.structs import force_setattr

from recbench import Ratings
from recbench.data.ids import Ids
from recbench.evaluation.answers import Answers, Lists, Predictions
from recbench.evaluation.folds import Fold
from recbench.evaluation.metrics import METRICS

COMMAND = [sys.executable, "-m", "recbench"]
LIST_MODELS = ["ease", "rp3beta", "list-knn", "slim", "graph-filter", "ials", "bpr"]


def from_matrix(matrix, scale=(1, 5)):
    """Rows are users 0, 1, ... and columns are items. None or NaN is a gap."""
    matrix = np.array(matrix, dtype=float)
    users, items = (side.astype(np.int32) for side in np.nonzero(~np.isnan(matrix)))
    ids = (Ids(map(str, range(count))) for count in matrix.shape)
    return Ratings(users, items, *ids, values=matrix[users, items], scale=scale)


def to_matrix(ratings):
    matrix = np.full((ratings.n_users, ratings.n_items), np.nan)
    matrix[ratings.users, ratings.items] = ratings.values
    return matrix


def from_rows(text, scale=(1, 5)):
    """From `user,item,rating` rows that are separated by spaces."""
    users, items, values = zip(*(row.split(",") for row in text.split()), strict=True)
    return Ratings.from_arrays(users, items, list(map(float, values)), scale=scale)


def made_up(seed=0, users=60, items=40, density=0.4, scale=(1, 5)):
    """Whole ratings with two real factors, times, and features that tell of the factors."""
    rng = np.random.default_rng(seed)
    p, q = rng.normal(size=(users, 2)), rng.normal(size=(items, 2))
    taste = 0.5 * p @ q.T + rng.normal(0, 0.5, (users, 1)) + rng.normal(0, 0.5, items)
    low, high = scale
    values = np.rint(
        (low + high) / 2 + (high - low) / 4 * (taste + rng.normal(0, 0.3, taste.shape))
    )
    u, i = np.nonzero(rng.random(taste.shape) < density)
    times = 1e9 + rng.permutation(len(u))
    ratings = Ratings.from_arrays(
        u.astype(str), i.astype(str), values[u, i].clip(low, high), times, scale=scale
    )
    titles = [f"Film {item}" for item in range(items)]
    return ratings.with_item_info(range(items), titles, q).with_user_info(range(users), None, p)


def ids_of(ratings):
    return ratings.user_ids.labels[ratings.users], ratings.item_ids.labels[ratings.items]


def write_ratings(path, ratings):
    rows = zip(*ids_of(ratings), ratings.values, ratings.times.astype(int), strict=True)
    path.write_text(
        "user,item,rating,time\n" + "".join(f"{u},{i},{r},{t}\n" for u, i, r, t in rows)
    )


def all_pairs(ratings):
    users, items = np.indices((ratings.n_users, ratings.n_items), dtype=np.int32)
    return users.ravel(), items.ravel()


def all_scores(model):
    """Unclipped, users x items."""
    return model.estimate(*all_pairs(model.served_history)).reshape(
        model.served_history.n_users, -1
    )


def cut(ratings, seed=0, share=0.1):
    is_test = np.random.default_rng(seed).random(len(ratings)) < share
    return ratings.select(~is_test), ratings.select(is_test)


def rmse(model, test):
    """With the global mean where the model abstains."""
    predictions = np.nan_to_num(model.predict(*ids_of(test)), nan=model.train.mean)
    return np.sqrt(np.mean((predictions - test.values) ** 2))


def answers(data, scores, is_test=None, threshold=4, lists=None, covered=None):
    is_test = np.ones(len(data), dtype=bool) if is_test is None else np.array(is_test, dtype=bool)
    scores = np.array(scores, dtype=float)
    holdout = Fold(data.select(~is_test), data.select(is_test)).holdout(threshold)
    predictions = Predictions(holdout, scores, ~np.isnan(scores))
    return Answers(holdout, predictions, Lists(holdout, lists, covered))


def measure(name, found, top_n=None):
    return METRICS[name].value(METRICS[name].terms(found, top_n))


def tamper(record, **changes):
    """Change a part of a manifest, which is frozen."""
    force = force_setattr if isinstance(record, Struct) else object.__setattr__
    for name, value in changes.items():
        force(record, name, value)


def write_config(folder, name="study", **keys):
    config = {
        "dataset": "ratings.csv",
        "split": {"kind": "kfold", "folds": 2},
        "models": {"Baseline": {"model": "baseline"}},
        "figures": {},
    }
    path = folder / f"{name}.yaml"
    path.write_text(yaml.safe_dump(config | keys, sort_keys=False))
    return path


def cli(*words, status=0):
    done = subprocess.run([*COMMAND, *map(str, words)], capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def in_terminal(command, columns):
    """The exit status, and all that the terminal got."""
    import termios

    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    shown = b""
    with subprocess.Popen(command, stdout=theirs, stderr=theirs) as process, suppress(OSError):
        os.close(theirs)
        while more := os.read(ours, 100_000):
            shown += more
    os.close(ours)
    return process.returncode, shown.decode()


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text)))
