"""A config that has been checked against its data, and is ready to run."""

from pathlib import Path

from recbench.core.arrays import Mask
from recbench.core.errors import InputError
from recbench.core.memory import require_memory
from recbench.core.threads import spread
from recbench.datasets import loading
from recbench.datasets.ratings import Ratings
from recbench.datasets.spec import PATH_KEYS, DatasetSpec
from recbench.evaluation.evidence import Holdout
from recbench.evaluation.splits import File
from recbench.experiment import plan
from recbench.experiment.fitting import memory
from recbench.experiment.parts import Part, Parts
from recbench.experiment.source import ConfigSource
from recbench.models.settings import given_or


class Datasets:
    """Reads each dataset once, however many configs name it."""

    def __init__(self, data_dir: str | Path | None) -> None:
        self.data_dir = data_dir
        self._loaded: dict[DatasetSpec, Ratings] = {}

    def load(self, spec: DatasetSpec) -> Ratings:
        if (key := _resolved(spec)) not in self._loaded:
            self._loaded[key] = loading.load(spec, data_dir=self.data_dir)
        return self._loaded[key]

    def adopt(self, ratings: Ratings) -> dict[str, str]:
        """Take ratings that are in memory, and return the `dataset` that stands for them."""
        keys = {"path": "(given in Python)"}
        self._loaded[_resolved(DatasetSpec.of(keys))] = ratings
        return keys


class Experiment:
    def __init__(self, source: ConfigSource, datasets: Datasets) -> None:
        self.source, self.config = source, source.config
        config = source.config
        data, given = self._load(datasets)
        self.data = data
        self.parts = Parts(data, config.split, config.seed, config.tuning.validation, given)
        self.threshold = given_or(config.threshold, data.high_rating)
        self.variants = plan.variants(config)
        self.first_plan = plan.plan(config, plan.first_trials(config, self.variants))
        self._check()

    def holdout(self, part: Part) -> Holdout:
        return Holdout(self.parts.whole(part), self.parts.is_test(part), self.threshold)

    def _load(self, datasets: Datasets) -> tuple[Ratings, Mask | None]:
        spec, split, folder_of = self.config.dataset, self.config.split, self.source.folder_of
        paths = {key: str(folder_of("dataset", key) / path) for key, path in _paths(spec).items()}
        spec = spec.model_copy(update=paths)
        if not isinstance(split, File):
            return datasets.load(spec), None
        test_path = folder_of("split", "path") / Path(split.path).expanduser()
        return loading.load_with_test(spec, test_path, datasets.data_dir)

    def _check(self) -> None:
        low, high = self.data.scale
        with self.source.located("threshold"):
            if not low <= self.threshold <= high:
                raise InputError(f"{self.threshold:g} is outside the scale, {low:g} to {high:g}.")
        fits = plan.fits_of(self.first_plan)
        with self.source.located("split"):
            spread(self.parts.is_test, map(Part, range(self.config.split.count)))
            spread(self.parts.is_test, dict.fromkeys(fit.part for fit in fits))
        for fit, trials in fits.items():
            if fit.part.split == 0:
                with self.source.located("models", trials[0].variant.label):
                    fit.model().check(self.data)
                    require_memory(memory(fit, self.parts))


def _paths(spec: DatasetSpec) -> dict[str, Path]:
    return {key: Path(path).expanduser() for key in PATH_KEYS if (path := getattr(spec, key))}


def _resolved(spec: DatasetSpec) -> DatasetSpec:
    return spec.model_copy(update={key: path.resolve() for key, path in _paths(spec).items()})
