"""Running experiments from end to end: what `recbench run` and `recbench plot` do."""

import os
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import field_validator

from recbench.config.overrides import folder_name
from recbench.config.source import ConfigSource
from recbench.core.errors import InputError
from recbench.core.files import expanded, relative
from recbench.core.progress import listener
from recbench.core.settings import Schema
from recbench.core.table import Row
from recbench.core.threads import serial_blas, threads
from recbench.data.interactions import Interactions
from recbench.data.summary import summary
from recbench.experiment.cache import DEFAULT_FOLDER, Cache
from recbench.experiment.executors import Executor
from recbench.experiment.executors.local import Local
from recbench.experiment.experiment import Datasets, Experiment
from recbench.experiment.reads import load_watched
from recbench.experiment.runner import Runner, preview
from recbench.models import registry
from recbench.models.plugins import Plugin
from recbench.report.publish import write_report
from recbench.results.folder import ResultsFolder
from recbench.results.manifest import MANIFEST, Manifest, SourceRecord
from recbench.results.predictions import predictions_text, write_predictions
from recbench.results.recording import results_of
from recbench.results.tables import ALWAYS_WRITTEN, Results

ConfigLike = str | Path | Mapping[str, Any]


class Options(Schema):
    """The options of `recbench run`, under the same names."""

    out: Path | None = None
    overrides: list[str] = []  # noqa: RUF012  (Pydantic copies it)
    jobs: int | None = None
    data_dir: str | Path | None = None
    fresh: bool = False
    overwrite: bool = False
    scheduler: str | None = None
    plugins: list[Path] = []  # noqa: RUF012

    @field_validator("overrides", "plugins", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        return [given] if isinstance(given, str | os.PathLike) else () if given is None else given

    @field_validator("out", "plugins")
    @classmethod
    def _with_home(cls, given: Path | list[Path] | None) -> Path | list[Path] | None:
        return list(map(expanded, given)) if isinstance(given, list) else given and expanded(given)


def run(config: ConfigLike, **options: Any) -> Results:
    """Run one experiment, given as a file or a dict, and return its tables.

    A file's results are written as on the command line. A dict's are only if `out` is given, and
    without it no fit is cached unless `RECBENCH_CACHE` is set. In a dict, `dataset` may be
    `Ratings` or `Interactions`.
    """
    if not isinstance(config, str | os.PathLike | Mapping):
        raise InputError(f"`run` takes a config's path or a dict, not {type(config).__name__}.")
    chosen = Options.parse(options)
    datasets = Datasets(chosen.data_dir)
    if isinstance(config, Mapping) and isinstance(config.get("dataset"), Interactions):
        config = {**config, "dataset": datasets.hold(config["dataset"])}
    [(_, results)] = Batch([config], chosen, datasets).run()
    return results


def plot(folder: str | Path) -> None:
    """Redraw a results folder's figures and report from its tables."""
    if not isinstance(folder, str | os.PathLike):
        raise InputError(
            f"`plot` takes the path of a results folder, not {type(folder).__name__}. "
            "To get one with its figures, call `run(config, out=...)`."
        )
    folder = expanded(folder)
    Manifest.read(folder)  # before a lock is left beside something that is no results folder
    target = ResultsFolder(folder)
    with target.locked(), target.drafting() as draft:
        results = Results.read(folder)
        for name in results.manifest.files:
            if name.endswith(".csv") and (stored := folder / Path(name).name).exists():
                shutil.copy(stored, draft)
        write_report(results, draft)
        results.manifest.write(draft)


class Batch:
    """Several configs, all checked before any is run."""

    def __init__(
        self, configs: Sequence[ConfigLike], options: Options, datasets: Datasets | None = None
    ) -> None:
        self.options = options
        self._plugins = list(map(Plugin.read, options.plugins))
        self._models = load_watched(self._plugins)
        with self._scope():
            sources = [ConfigSource(config, options.overrides) for config in configs]
        self._folders = [self._folder(source) for source in sources]
        for folder in self._folders:
            if folder and self._folders.count(folder) > 1:
                raise InputError(f"{folder}: two of these configs would write here. Rename one.")
        datasets = datasets or Datasets(options.data_dir)
        with self._scope():
            self._experiments = [Experiment(source, datasets) for source in sources]

    def preview(self) -> list[Row]:
        with self._scope():
            return [
                {"config": experiment.source.stem, **row}
                for experiment in self._experiments
                for row in preview(experiment, self._cache(experiment, DEFAULT_FOLDER))
            ]

    def run(self) -> Iterator[tuple[Path | None, Results]]:
        """Yield each config's results as they come, with their folder if they have one."""
        with ExitStack() as held:
            both = list(zip(self._folders, self._experiments, strict=True))
            targets = [self._claim(path, each, held) if path else None for path, each in both]
            for (path, experiment), target in zip(both, targets, strict=True):
                with self._scope():
                    results = self._run(experiment, target)
                yield path, results

    @contextmanager
    def _scope(self) -> Iterator[None]:
        with threads(self.options.jobs), serial_blas, registry.scope(self._models):
            yield

    def _folder(self, source: ConfigSource) -> Path | None:
        if self.options.out is not None:
            return Path(self.options.out, source.stem)
        return source.path and Path("results", folder_name(source.stem, source.overrides))

    def _claim(self, path: Path, experiment: Experiment, held: ExitStack) -> ResultsFolder:
        target = ResultsFolder(path)
        held.enter_context(target.locked())
        if not self.options.overwrite:
            target.require_own(experiment.source)
        target.require_free([MANIFEST, *(f"{table}.csv" for table in ALWAYS_WRITTEN)])
        return target

    def _cache(self, experiment: Experiment, folder: Path | None) -> Cache:
        fresh = self.options.fresh or experiment.config.timing
        return Cache(experiment.folds, self._plugins, fresh=fresh, folder=folder)

    def _executor(self, experiment: Experiment) -> AbstractContextManager[Executor]:
        if self.options.scheduler is None:
            return nullcontext(Local(experiment.folds))
        try:
            from recbench.experiment.executors.cluster import connected
        except ImportError:
            raise InputError("--scheduler needs Dask: pip install 'dask[distributed]'") from None
        return connected(self.options.scheduler, experiment.folds, self._plugins)

    def _train_command(self, experiment: Experiment, target: ResultsFolder) -> str | None:
        if experiment.source.path is None:
            return None
        words = ["recbench", "train", *experiment.data_arguments(), "--from", relative(target.path)]
        if self.options.data_dir:
            words += ["--data-dir", relative(expanded(self.options.data_dir))]
        words += [
            word for plugin in self.options.plugins for word in ("--plugin", relative(plugin))
        ]
        return shlex.join(words)

    def _run(self, experiment: Experiment, target: ResultsFolder | None) -> Results:
        listener.get().say(summary(experiment.data))
        source, plugins = experiment.source, self.options.plugins
        predicts = experiment.config.predictions
        cache = self._cache(experiment, DEFAULT_FOLDER if target else None)
        with self._executor(experiment) as executor:
            run = Runner(experiment, cache, executor).run()
        if target is None:
            results = results_of(run, SourceRecord(file=None, sha256=source.digest), plugins)
            return replace(results, predictions_csv=predictions_text(run) if predicts else "")
        results = results_of(
            run, target.identity(source), plugins, self._train_command(experiment, target)
        )
        with target.drafting() as draft:
            results.write_tables(draft)
            if predicts:
                write_predictions(run, draft)
                results = replace(
                    results, predictions_csv=target.path.resolve() / "predictions.csv"
                )
            write_report(results, draft)
            return replace(results, manifest=results.manifest.write(draft))
