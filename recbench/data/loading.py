"""Loading data by name or from files: what the other layers call."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np

from recbench.core.arrays import Floats, Mask, Texts, first
from recbench.core.errors import InputError, SettingError
from recbench.core.phrases import pair_name
from recbench.data.assembly.assemble import assemble
from recbench.data.assembly.checks import screen
from recbench.data.assembly.values import check_no_dislike, check_no_stray, judged
from recbench.data.catalog import DATASETS, Dataset
from recbench.data.entries import ONLY_USER, Entries
from recbench.data.ids import UNKNOWN, Coded, Ids
from recbench.data.interactions import ABSENT, Interactions
from recbench.data.named import clicks, download, synthetic
from recbench.data.ratings import Ratings
from recbench.data.reading.columns import RATED, NoRatingsError
from recbench.data.reading.sources import Source
from recbench.data.spec import DatasetLike, DatasetSpec
from recbench.data.transforms import (
    as_newcomers,
    join,
    noting,
    without_rare,
    without_unit_weights,
    without_unrated_items,
)
lazy from recbench.data.assembly.side_files import read_side_file
lazy from recbench.data.reading.files import read_entries, read_pairs
lazy from recbench.data.reading.id_lists import names_items_alone, read_item_ids

# The readers are imported on use: DuckDB is slow to load, and generated data does without it.


def load(data: DatasetLike, *, data_dir: str | Path | None = None, **options: Any) -> Interactions:
    """A named dataset or a file, as `Ratings` unless it is implicit feedback.

    `options` are the `dataset` keys of a config.
    """
    spec = DatasetSpec.of(data, **options)
    return _described(_dataset(spec, data_dir), spec, data_dir)


def load_with_test(
    spec: DatasetSpec, test_path: str | Path, data_dir: str | Path | None = None
) -> tuple[Interactions, Mask]:
    """The dataset together with a test file, which is read alike, and which pairs are test."""
    source = Source.at(test_path)
    train = _dataset(spec, data_dir)
    if spec.name and isinstance(train, Ratings):
        spec = spec.model_copy(update={"scale": train.scale})
    both, is_test = _joined(train, source, spec)
    return _described(both, spec, data_dir), is_test


def with_test_file(train: Interactions, test_path: str | Path) -> tuple[Interactions, Mask]:
    """`load_with_test`, for data that is in memory."""
    keys: dict[str, Any] = {"min_rating": train.origin.min_rating}
    if isinstance(train, Ratings) and train.scale != (train.values.min(), train.values.max()):
        keys["scale"] = train.scale
    return _joined(train, Source.at(test_path), DatasetSpec.of(Path(test_path), **keys))


def labelled(data: Interactions, spec: DatasetSpec) -> Interactions:
    return replace(data, origin=replace(data.origin, name=spec.label)) if spec.label else data


def load_test_mask(
    data: Interactions, spec: DatasetSpec, path: Path, data_dir: str | Path | None
) -> Mask:
    """Which of the data's pairs a file names. It may be one of a named dataset's own files."""
    source = _archived(spec, path, data_dir) or Source.at(path)
    users, items, _ = read_pairs(source, spec, with_times=False)
    indices = data.user_ids.find(users), data.item_ids.find(items)
    positions = np.where(
        (indices[0] == UNKNOWN) | (indices[1] == UNKNOWN), ABSENT, data.find(*indices)
    )
    is_filtered = (spec.min_rating, spec.missing, spec.min_user_ratings, spec.min_item_ratings) != (
        None,
        None,
        1,
        1,
    )
    if not is_filtered and (row := first(positions == ABSENT)) is not None:
        pair = pair_name(users[row], items[row])
        raise InputError(
            f"{source} names a pair that {data.origin.name} lacks: {pair}. "
            "For a test set beside the dataset, use the split `file`."
        )
    mask = np.zeros(len(data), dtype=bool)
    mask[positions[positions != ABSENT]] = True
    return mask


def load_newcomers(path: str | Path, known: Interactions, **options: Any) -> Interactions:
    """New users' history, of the kind and items of `known`. With no user column, it is "new"'s.

    Where ratings are expected, a file that has none holds likes.
    """
    with Source.at(path).rereadable() as file:
        try:
            return _newcomers(file, known, options)
        except NoRatingsError:
            return _newcomers(file, known, options | {"feedback": "implicit"})


def load_item_ids(path: str | Path, known: Ids, encoding: str | None = None) -> Texts:
    """The ids that a file lists, whether `known` or not."""
    spec = DatasetSpec.of(Path(path), encoding=encoding)
    return read_item_ids(Source.at(path), spec.encoding, known)


def load_pairs(
    path: str | Path, *, with_times: bool = False, **options: Any
) -> tuple[Texts, Texts, Floats | None]:
    """The user and item ids of each row of a file, in its order, and if asked any times."""
    return read_pairs(Source.at(path), DatasetSpec.of(Path(path), **options), with_times=with_times)


def _newcomers(path: str | Path, known: Interactions, options: dict[str, Any]) -> Interactions:
    keys = {
        "path": Path(path),
        "feedback": "explicit" if known.origin.ratings_dropped else known.feedback,
        "scale": known.scale if isinstance(known, Ratings) else None,
        "min_rating": known.origin.min_rating,
    }
    spec = DatasetSpec.of(
        {key: value for key, value in keys.items() if value is not None}, **options
    )
    if not spec.separator and names_items_alone(Source.at(path), spec.encoding):
        spec = spec.model_copy(update={"separator": "\t"})
    with _read(Source.at(path), spec, needed=("item", "rating")) as entries:
        new = _more_of_a_kind(entries, spec)
        if not entries.names_users:
            new = replace(new, user_ids=Ids([_unused_id(known.user_ids)]))
        return as_newcomers(new, known)


def _archived(spec: DatasetSpec, path: Path, data_dir: str | Path | None) -> Source | None:
    dataset = DATASETS.get(spec.name or "")
    if path.exists() or not (dataset and dataset.archive):
        return None
    source = download.member(dataset.archive, dataset.location(data_dir) or Path(), path.name)
    return source if source.file.exists() else None


def _unused_id(known: Ids) -> str:
    """A nameless user must not be taken for one whom the model knows as "new"."""
    names = chain([ONLY_USER], (f"{ONLY_USER}-{n}" for n in count(2)))
    return next(name for name in names if known.find(name)[0] == UNKNOWN)


@contextmanager
def _read(source: Source, spec: DatasetSpec, needed: Sequence[str] = RATED) -> Iterator[Entries]:
    """A file's screened entries, whose lines can be named while the block lasts."""
    with read_entries(source, spec, needed) as entries:
        screen(entries, spec)
        yield entries


def _built(entries: Entries, spec: DatasetSpec) -> Interactions:
    return (Ratings if spec.kind == "explicit" else Interactions)(**assemble(entries, spec))


def _more_of_a_kind(entries: Entries, spec: DatasetSpec) -> Interactions:
    """A file whose feedback is not to be judged: five ratings of 5 are ratings."""
    if spec.kind == "implicit" and spec.min_rating is None:
        check_no_dislike(entries)
    return _built(entries, spec)


def _joined(train: Interactions, source: Source, spec: DatasetSpec) -> tuple[Interactions, Mask]:
    spec = spec.of_kind(train.feedback)
    with _read(source, spec) as entries:
        if isinstance(train, Ratings) and entries.ratings is not None and spec.scale is None:
            check_no_stray(entries, among=np.append(train.values, entries.ratings))
        return join(train, _more_of_a_kind(entries, spec))


def _dataset(spec: DatasetSpec, data_dir: str | Path | None) -> Interactions:
    if spec.name:
        data = _adjusted(_named(DATASETS[spec.name], data_dir), spec)
    else:
        with _read(Source.at(str(spec.path)), spec) as entries:
            data = without_unit_weights(_built(entries, judged(entries, spec)))
    return without_rare(data, spec.min_user_ratings, spec.min_item_ratings)


def _named(dataset: Dataset, data_dir: str | Path | None) -> Interactions:
    if dataset.archive is None:
        return synthetic.generate(dataset) if dataset.scale else clicks.generate(dataset)
    place = download.fetch(dataset.name, data_dir)
    source = download.member(dataset.archive, place, dataset.archive.ratings_file)
    spec = DatasetSpec(name=dataset.name, scale=dataset.scale)
    with _read(source, spec) as entries:
        ratings = _built(entries, spec)
    if len(ratings) != dataset.ratings:
        raise download.not_genuine(dataset.name, place)
    return replace(ratings, origin=replace(ratings.origin, name=dataset.name))


def _adjusted(data: Interactions, spec: DatasetSpec) -> Interactions:
    """A named dataset on the scale that the user declared, and with the feedback they want."""
    if not isinstance(data, Ratings):
        if spec.kind == "explicit" or spec.min_rating is not None:
            raise InputError(f"{spec.name} is implicit feedback, and has no ratings.")
        return data
    low, high = data.scale
    if spec.scale and (spec.scale[0] > low or spec.scale[1] < high):
        raise SettingError(("scale",), f"{spec.name} has ratings from {low:g} to {high:g}.")
    spec = spec.model_copy(update={"scale": spec.scale or data.scale})
    if spec.kind == "explicit" and spec.min_rating is None:
        return replace(data, scale=spec.scale or data.scale)
    users = Coded(data.user_ids.labels.tolist(), data.users)
    items = Coded(data.item_ids.labels.tolist(), data.items)
    origin = data.origin
    kept = _built(
        Entries(origin.name, str, users, items, data.values, data.times, origin.notes), spec
    )
    return replace(
        kept,
        user_info=data.user_info.moved(kept.user_ids.find(users.labels), kept.n_users),
        item_info=data.item_info.moved(kept.item_ids.find(items.labels), kept.n_items),
        origin=replace(kept.origin, synthetic=origin.synthetic),
    )


def _described(data: Interactions, spec: DatasetSpec, data_dir: str | Path | None) -> Interactions:
    """With the user's side files, or else the named dataset's own."""
    dataset = DATASETS.get(spec.name or "")
    for role, ids in (("item", data.item_ids), ("user", data.user_ids)):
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
                data = noting(data, f"Found no {own.name}, and so no {role} features.")
                continue
        else:
            continue
        title = spec.title_column if role == "item" else None
        info, notes = read_side_file(source, encoding, role, ids, header, title)
        described: dict[str, Any] = {f"{role}_info": info}
        data = noting(replace(data, **described), *notes)
    data = labelled(data, spec)
    # Items that were left out for having too few ratings must not come back as unrated ones.
    return data if spec.min_item_ratings == 1 else without_unrated_items(data)
