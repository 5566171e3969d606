"""Loading ratings by name or from files: what the other layers call."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np

from recbench.core.arrays import Mask, Texts
from recbench.core.errors import SettingError
from recbench.data.assembly.checks import assemble
from recbench.data.assembly.values import check_no_stray, check_values, check_varied
from recbench.data.catalog import DATASETS, Dataset
from recbench.data.entries import ONLY_USER, Entries
from recbench.data.ids import UNKNOWN, Ids
from recbench.data.interactions import Interactions
from recbench.data.named import download, synthetic
from recbench.data.ratings import Ratings
from recbench.data.reading.columns import RATED
from recbench.data.reading.sources import Source
from recbench.data.spec import DatasetLike, DatasetSpec
from recbench.data.transforms import as_newcomers, join, noting, without_rare

# The readers are imported on use: DuckDB is slow to load, and generated data does without it.


def load(data: DatasetLike, *, data_dir: str | Path | None = None, **options: Any) -> Ratings:
    """The ratings of a named dataset or a file. `options` are the `dataset` keys of a config."""
    spec = DatasetSpec.of(data, **options)
    return _described(_ratings(spec, data_dir), spec, data_dir)


def load_with_test(
    spec: DatasetSpec, test_path: str | Path, data_dir: str | Path | None = None
) -> tuple[Ratings, Mask]:
    """The dataset together with a test file, which is read alike, and which ratings are test."""
    source = Source.at(test_path)
    train = _ratings(spec, data_dir)
    if spec.name:
        spec = spec.model_copy(update={"scale": train.scale})
    both, is_test = _joined(train, source, spec)
    return _described(both, spec, data_dir), is_test


def with_test_file(train: Ratings, test_path: str | Path) -> tuple[Ratings, Mask]:
    """`load_with_test`, for ratings that are in memory."""
    was_declared = train.scale != (train.values.min(), train.values.max())
    spec = DatasetSpec.of(Path(test_path), scale=train.scale if was_declared else None)
    return _joined(train, Source.at(test_path), spec)


def load_newcomers(path: str | Path, known: Interactions, **options: Any) -> Interactions:
    """New users' ratings of the items of `known`. Without a user column, the user is "new"."""
    scale = known.scale if isinstance(known, Ratings) else None
    spec = DatasetSpec.of(Path(path), **{**options, "scale": scale})
    with _read(Source.at(path), spec, needed=("item", "rating")) as (new, entries):
        if not entries.names_users:
            new = replace(new, user_ids=Ids([_unused_id(known.user_ids)]))
        return as_newcomers(new, known)


def load_pairs(path: str | Path, **options: Any) -> tuple[Texts, Texts]:
    """The user and item ids of each row of a file, in its order."""
    from recbench.data.reading.files import read_pairs

    return read_pairs(Source.at(path), DatasetSpec.of(Path(path), **options))


def _unused_id(known: Ids) -> str:
    """A nameless user must not be taken for one whom the model knows as "new"."""
    names = chain([ONLY_USER], (f"{ONLY_USER}-{n}" for n in count(2)))
    return next(name for name in names if known.find(name)[0] == UNKNOWN)


@contextmanager
def _read(
    source: Source, spec: DatasetSpec, needed: Sequence[str] = RATED
) -> Iterator[tuple[Ratings, Entries]]:
    """A file's ratings, and its entries, whose lines can be named while the block lasts."""
    from recbench.data.reading.files import read_entries

    with read_entries(source, spec, needed) as entries:
        yield Ratings.on_scale(assemble(entries, spec), spec.scale), entries


def _joined(train: Ratings, source: Source, spec: DatasetSpec) -> tuple[Ratings, Mask]:
    with _read(source, spec) as (test, entries):
        if spec.scale is None:
            check_no_stray(entries, among=np.append(train.values, entries.values))
    return join(train, test)


def _ratings(spec: DatasetSpec, data_dir: str | Path | None) -> Ratings:
    if spec.name:
        ratings = _adjusted(_named(DATASETS[spec.name], data_dir), spec)
    else:
        with _read(Source.at(str(spec.path)), spec) as (ratings, entries):
            check_varied(entries)
            check_values(entries, spec)
    return without_rare(ratings, spec.min_user_ratings, spec.min_item_ratings)


def _named(dataset: Dataset, data_dir: str | Path | None) -> Ratings:
    if dataset.archive is None:
        return synthetic.generate(dataset)
    place = download.fetch(dataset.name, data_dir)
    source = download.member(dataset.archive, place, dataset.archive.ratings_file)
    spec = DatasetSpec(name=dataset.name, scale=dataset.scale)
    with _read(source, spec) as (ratings, _):
        if len(ratings) != dataset.ratings:
            raise download.not_genuine(dataset.name, place)
    return replace(ratings, origin=replace(ratings.origin, name=dataset.name))


def _adjusted(ratings: Ratings, spec: DatasetSpec) -> Ratings:
    """A named dataset on the scale that the user declared."""
    if spec.scale is None:
        return ratings
    low, high = ratings.scale
    if spec.scale[0] > low or spec.scale[1] < high:
        raise SettingError(("scale",), f"{spec.name} has ratings from {low:g} to {high:g}.")
    return replace(ratings, scale=spec.scale)


def _described(ratings: Ratings, spec: DatasetSpec, data_dir: str | Path | None) -> Ratings:
    """With the user's side files, or else the named dataset's own."""
    dataset = DATASETS.get(spec.name or "")
    for role, ids in (("item", ratings.item_ids), ("user", ratings.user_ids)):
        if path := getattr(spec, f"{role}_file"):
            source = replace(Source.at(path), encoding_key="side_encoding")
            encoding, header = spec.side_encoding or spec.encoding, ()
        elif dataset and dataset.archive and (own := getattr(dataset.archive, f"{role}_file")):
            place = dataset.location(data_dir) or Path()
            source, encoding, header = (
                download.member(dataset.archive, place, own.name),
                own.encoding,
                own.header,
            )
            if not source.file.exists():
                ratings = noting(ratings, f"Found no {own.name}, and so no {role} features.")
                continue
        else:
            continue
        from recbench.data.assembly.side_files import read_side_file

        info, notes = read_side_file(source, encoding, role, ids, header)
        described: dict[str, Any] = {f"{role}_info": info}
        ratings = noting(replace(ratings, **described), *notes)
    return ratings
