"""A config that has been checked against its data, and is ready to run."""

from recbench.config.source import ConfigSource
from recbench.core.arrays import Mask
from recbench.core.files import expanded, relative
from recbench.core.memory import require_memory
from recbench.core.threads import parallel_map
from recbench.data import loading
from recbench.data.interactions import Interactions
from recbench.data.spec import DatasetSpec
from recbench.evaluation.folds import FoldKey, Folds
from recbench.evaluation.splits import File, Given
from recbench.experiment.datasets import Datasets, paths_in
from recbench.experiment.fitting import memory
from recbench.experiment.plan import Plan, variants_in
from recbench.experiment.study import Study
from recbench.experiment.suitability import check_suits, threshold_for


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
        paths = {key: relative(path) for key, path in paths_in(self._spec).items()}
        return self._spec.model_copy(update=paths).arguments()

    @property
    def _spec(self) -> DatasetSpec:
        spec, folder_of = self.config.dataset, self.source.folder_of
        assert spec is not None
        paths = {key: str(folder_of("dataset", key) / path) for key, path in paths_in(spec).items()}
        return spec.model_copy(update=paths)

    def _load(self, datasets: Datasets) -> tuple[Interactions, list[Mask]]:
        spec, split, folder_of = self._spec, self.config.split, self.source.folder_of
        if isinstance(split, File):
            data, is_test = datasets.load_with_test(
                spec, folder_of("split", "path") / expanded(split.path)
            )
            return data, [is_test]
        data, tests = datasets.load(spec), split.tests if isinstance(split, Given) else []
        paths = (folder_of("split", "tests") / expanded(path) for path in tests)
        return data, [loading.load_test_mask(data, spec, path, datasets.data_dir) for path in paths]

    def _check(self) -> None:
        splits = range(self.config.split.count)
        with self.source.located("split"):
            parallel_map(self.folds.is_test, map(FoldKey, splits))
            cuts = {(v.tuning.validation, v.train_share) for v in self.variants if v.tune}
            parallel_map(self.folds.is_test, (FoldKey(n, *cut) for n in splits for cut in cuts))
        trials = []
        for variant in self.variants:
            with self.source.located("models", variant.label):
                trials += Study(variant, 0, self.folds).ask()
        self.folds.release()
        for fit, (trial, *_) in Plan.of(self.config, self.threshold, trials).fits.items():
            with self.source.located("models", trial.variant.label):
                fit.model().check(self.data)
                require_memory(memory(fit, self.folds))
