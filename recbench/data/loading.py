"""Loading ratings by name or from files: what the other layers call."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from recbench.core.arrays import Mask, Texts
from recbench.core.errors import SettingError
from recbench.data.assembly.checks import assemble, check_no_placeholder, check_varied
from recbench.data.assembly.side_files import read_side_file
from recbench.data.catalog import DATASETS, Dataset
from recbench.data.named import download, synthetic
from recbench.data.ratings import Ratings
from recbench.data.reading.files import read_entries, read_pairs
from recbench.data.reading.sources import Source
from recbench.data.spec import DatasetLike, DatasetSpec
from recbench.data.transforms import as_newcomers, join, noting, without_rare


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
    with read_entries(source, spec) as entries:
        both, is_test = join(train, Ratings.on_scale(assemble(entries, spec), spec.scale))
    return _described(both, spec, data_dir), is_test


def load_newcomers(path: str | Path, known: Ratings, **options: Any) -> Ratings:
    """New users' ratings of the items of `known`. Without a user column, the user is "new"."""
    spec = DatasetSpec.of(Path(path), **{**options, "scale": known.scale})
    with read_entries(Source.at(path), spec, needed=("item", "rating")) as entries:
        new = Ratings.on_scale(assemble(entries, spec), spec.scale)
    return as_newcomers(new, known)


def load_pairs(path: str | Path, **options: Any) -> tuple[Texts, Texts]:
    """The user and item ids of each row of a file, in its order."""
    return read_pairs(Source.at(path), DatasetSpec.of(Path(path), **options))


def _ratings(spec: DatasetSpec, data_dir: str | Path | None) -> Ratings:
    if spec.name:
        ratings = _adjusted(_named(DATASETS[spec.name], data_dir), spec)
    else:
        with read_entries(Source.at(str(spec.path)), spec) as entries:
            check_no_placeholder(entries, spec)
            ratings = Ratings.on_scale(assemble(entries, spec), spec.scale)
        check_varied(entries)
    return without_rare(ratings, spec.min_user_ratings, spec.min_item_ratings)


def _named(dataset: Dataset, data_dir: str | Path | None) -> Ratings:
    if dataset.archive is None:
        return synthetic.generate(dataset)
    place = download.fetch(dataset.name, data_dir)
    source = download.member(dataset.archive, place, dataset.archive.ratings_file)
    spec = DatasetSpec(name=dataset.name, scale=dataset.scale)
    with read_entries(source, spec) as entries:
        ratings = Ratings.on_scale(assemble(entries, spec), spec.scale)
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
            info, notes = read_side_file(source, spec.side_encoding or spec.encoding, role, ids)
        elif dataset and dataset.archive and (own := getattr(dataset.archive, f"{role}_file")):
            source = download.member(
                dataset.archive, dataset.location(data_dir) or Path(), own.name
            )
            if not source.exists():
                ratings = noting(ratings, f"Found no {own.name}, and so no {role} features.")
                continue
            info, notes = read_side_file(source, own.encoding, role, ids, own.header)
        else:
            continue
        described: dict[str, Any] = {f"{role}_info": info}
        ratings = noting(replace(ratings, **described), *notes)
    return ratings
