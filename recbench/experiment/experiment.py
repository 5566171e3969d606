"""A config that has been checked against its data, and is ready to run."""

from itertools import product, starmap
from pathlib import Path

from recbench.config.source import ConfigSource
from recbench.core.arrays import Mask
from recbench.core.files import expanded, relative
from recbench.core.memory import require_memory
from recbench.core.threads import parallel_map
from recbench.data import loading
from recbench.data.interactions import Interactions
from recbench.data.spec import PATH_KEYS, DatasetSpec
from recbench.data.summary import digest
from recbench.evaluation.folds import FoldKey, Folds
from recbench.evaluation.splits import File
from recbench.experiment.fitting import memory
from recbench.experiment.plan import Plan, variants_in
from recbench.experiment.study import Study
from recbench.experiment.suitability import check_suits, threshold_for


class Datasets:
    """Reads each dataset once, however many configs name it."""

    def __init__(self, data_dir: str | Path | None) -> None:
        self.data_dir = data_dir
        self._loaded: dict[DatasetSpec, Interactions] = {}
        self._held: dict[DatasetSpec, Interactions] = {}

    def load(self, spec: DatasetSpec) -> Interactions:
        if (key := _resolved(spec)) not in self._loaded:
            self._loaded[key] = loading.load(spec, data_dir=self.data_dir)
        return self._loaded[key]

    def load_with_test(self, spec: DatasetSpec, test_path: Path) -> tuple[Interactions, Mask]:
        if (held := self._held.get(_resolved(spec))) is not None:
            return loading.with_test_file(held, test_path)
        return loading.load_with_test(spec, test_path, self.data_dir)

    def hold(self, data: Interactions) -> dict[str, str]:
        """Keep data that is in memory, and return the `dataset` that stands for it."""
        # With its hash, so that a results folder is not taken for that of other data.
        keys = {"path": f"(given in Python, {digest(data)[:12]})"}
        key = _resolved(DatasetSpec.of(keys))
        self._loaded[key] = self._held[key] = data
        return keys


class Experiment:
    def __init__(self, source: ConfigSource, datasets: Datasets) -> None:
        self.source, self.config = source, source.config
        config = source.config
        self.data, given = self._load(datasets)
        self.folds = Folds(self.data, config.split, config.seed, given)
        with source.located():
            self.threshold = threshold_for(config, self.data)
            check_suits(config, self.data)
        self.variants = variants_in(config)
        self._check()

    def studies(self) -> list[Study]:
        """A new study for each variant on each split."""
        splits = range(self.config.split.count)
        return [Study(variant, split, self.folds) for variant in self.variants for split in splits]

    def data_arguments(self) -> list[str]:
        """The words that give a command in the current folder the same data."""
        paths = {key: relative(path) for key, path in _paths(self._spec).items()}
        return self._spec.model_copy(update=paths).arguments()

    @property
    def _spec(self) -> DatasetSpec:
        spec, folder_of = self.config.dataset, self.source.folder_of
        paths = {key: str(folder_of("dataset", key) / path) for key, path in _paths(spec).items()}
        return spec.model_copy(update=paths)

    def _load(self, datasets: Datasets) -> tuple[Interactions, Mask | None]:
        spec, split, folder_of = self._spec, self.config.split, self.source.folder_of
        if not isinstance(split, File):
            return datasets.load(spec), None
        test_path = folder_of("split", "path") / expanded(split.path)
        return datasets.load_with_test(spec, test_path)

    def _check(self) -> None:
        splits = range(self.config.split.count)
        with self.source.located("split"):
            parallel_map(self.folds.is_test, map(FoldKey, splits))
            shares = {variant.tuning.validation for variant in self.variants if variant.tune}
            parallel_map(self.folds.is_test, starmap(FoldKey, product(splits, shares)))
        trials = []
        for variant in self.variants:
            with self.source.located("models", variant.label):
                trials += Study(variant, 0, self.folds).ask()
        self.folds.release()
        for fit, (trial, *_) in Plan.of(self.config, self.threshold, trials).fits.items():
            with self.source.located("models", trial.variant.label):
                fit.model().check(self.data)
                require_memory(memory(fit, self.folds))


def _paths(spec: DatasetSpec) -> dict[str, Path]:
    return {key: expanded(path) for key in PATH_KEYS if (path := getattr(spec, key))}


def _resolved(spec: DatasetSpec) -> DatasetSpec:
    return spec.model_copy(update={key: path.resolve() for key, path in _paths(spec).items()})
