"""What `recbench compare` chooses and what it costs: on real data, at scale and on odd shapes."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import recbench
from benchmarks.common import Row
from benchmarks.measuring import command, figure, publish
from recbench.data.catalog import data_directory
from recbench.report.verdict import verdict_on

FILES = {
    "MovieTweetings": "movietweetings/ratings.dat",
    "Last.fm": "lastfm-2k/user_artists.dat",
    "Book-Crossing, an excerpt": "book-crossing/BX-Book-Ratings.csv --encoding latin-1 --missing 0",
}


def real() -> None:
    folder = data_directory().resolve()
    datasets = {name: name for name in ("ml-1m", "ml-latest-small")}
    datasets |= {n: f"{folder}/{w}" for n, w in FILES.items() if (folder / w.split()[0]).exists()}
    rows = []
    for name, words in datasets.items():
        results, cost = _compare(words)
        chosen = {choice.goal: choice.label for choice in verdict_on(results).choices}
        ndcg = {r["label"]: r["value"] for r in results.summary if r["metric"] == "catalog_ndcg"}
        rows.append(
            {
                "Dataset": name,
                "For ratings": chosen.get("ratings", ""),
                "For lists": chosen["lists"],
                "NDCG@10": f"{ndcg[chosen['lists']]:.4f}",
                "Times popularity's": f"{ndcg[chosen['lists']] / ndcg['Popularity']:.2f}",
                **cost,
            }
        )
    publish("compare", rows, text_columns=3)


def shapes() -> None:
    rng = np.random.default_rng(0)
    odd = {
        "3 million ratings of 300,000 items": (np.full(50_000, 60), 300_000),
        "200,000 users with one or two ratings": (rng.integers(1, 3, 200_000), 10_000),
        "One user with 100,000 ratings, among 5,000": (
            np.append(np.full(5000, 50), 100_000),
            100_000,
        ),
    }
    rows = []
    with TemporaryDirectory() as folder:
        for name, (counts, n_items) in odd.items():
            _write_ratings(path := Path(folder, "odd.csv"), counts, n_items, rng)
            rows.append(_cost_row(name, str(path)))
    publish("compare-shapes", rows)


def scale() -> None:
    names = "synthetic-clicks-25m", "synthetic-25m"
    publish("compare-scale", [_cost_row(f"`{name}`", name) for name in names])


def _cost_row(name: str, words: str) -> Row:
    results, cost = _compare(words)
    return {"Data": name, "Models": len(results.manifest.config.models), **cost}


def _compare(words: str) -> tuple[recbench.Results, Row]:
    with TemporaryDirectory() as name:
        seconds, gigabytes = command(f"compare {words} --out out", folder := Path(name))
        results = recbench.Results.read(next(folder.glob("out/*/run.json")).parent)
    print(words, round(seconds), round(gigabytes, 1), file=sys.stderr, flush=True)
    return results, {"Seconds": figure(seconds), "GB": f"{gigabytes:.1f}"}


def _write_ratings(path: Path, counts: np.ndarray, n_items: int, rng: np.random.Generator) -> None:
    """Popular items are far more common, and each item is rated at least once."""
    users = np.repeat(np.arange(len(counts)), counts)
    items = (n_items * rng.random(len(users)) ** 4).astype(int)
    items[-n_items:] = np.arange(n_items)
    if counts[-1] < n_items:
        rng.shuffle(items)
    taste = np.cos(rng.random(len(counts))[users] * 6 - rng.random(n_items)[items] * 6)
    ratings = np.rint(3.4 + taste + rng.normal(0, 0.7, len(users))).clip(1, 5)
    np.savetxt(path, np.column_stack([users, items, ratings]), "%d,%d,%d")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["real", "shapes", "scale"]:
        {"real": real, "shapes": shapes, "scale": scale}[part]()
