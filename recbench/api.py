"""Running experiments from end to end: what `recbench run` and `recbench plot` do."""

import gc
import os
import shlex
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import field_validator

from recbench.config.overrides import folder_name
from recbench.config.source import ConfigSource
from recbench.core import plugged
from recbench.core.errors import InputError
from recbench.core.files import expanded, relative
from recbench.core.progress import listener
from recbench.core.settings import Schema
from recbench.core.table import Row
from recbench.core.threads import serial_blas, threads
from recbench.data.summary import summary
from recbench.experiment.cache import DEFAULT_FOLDER, Cache
from recbench.experiment.datasets import Datasets
from recbench.experiment.executors import Executor
from recbench.experiment.executors.local import Local
from recbench.experiment.experiment import Experiment
from recbench.experiment.reads import load_watched
from recbench.experiment.runner import Runner, preview
from recbench.models.plugins import Plugin
from recbench.report.publish import write_report
from recbench.results.exports import Exports
from recbench.results.folder import ResultsFolder
from recbench.results.manifest import MANIFEST, Manifest, SourceRecord
from recbench.results.recording import combined, results_of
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
    without it no fit is cached unless `RECBENCH_CACHE` is set. In a dict, a dataset may be
    `Ratings`, `Interactions`, a data frame, or a training and a test set; a model may be an
    instance; and a sweep may be an array.
    """
    if not isinstance(config, str | os.PathLike | Mapping):
        raise InputError(f"`run` takes a config's path or a dict, not {type(config).__name__}.")
    chosen = Options.parse(options)
    datasets = Datasets(chosen.data_dir)
    if isinstance(config, Mapping):
        config = datasets.holding(config)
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
        self._sources, self._datasets = sources, datasets or Datasets(options.data_dir)
        self._checked: dict[ConfigSource, Experiment] = {}
        with self._scope():
            for source in sources:
                self._each(source, lambda experiment, dataset: None)

    def preview(self) -> list[Row]:
        def fits(experiment: Experiment, dataset: str | None) -> list[Row]:
            name = "/".join(filter(None, [experiment.source.stem, dataset]))
            return [
                {"config": name, **row}
                for row in preview(experiment, self._cache(experiment, DEFAULT_FOLDER))
            ]

        with self._scope():
            return [
                row for source in self._sources for rows in self._each(source, fits) for row in rows
            ]

    def run(self) -> Iterator[tuple[Path | None, Results]]:
        """Yield each config's results as they come, with their folder if they have one."""
        with ExitStack() as held:
            both = list(zip(self._folders, self._sources, strict=True))
            targets = [self._claim(path, source, held) if path else None for path, source in both]
            for (path, source), target in zip(both, targets, strict=True):
                with self._scope(), Exports(source.config) as exports:
                    results = self._run(source, target, exports)
                yield path, results

    def _each[Found](
        self, source: ConfigSource, work: Callable[[Experiment, str | None], Found]
    ) -> list[Found]:
        """`work` on each dataset of a config. Of several, only one is in memory at a time."""
        if not source.config.datasets:
            if source not in self._checked:
                self._checked[source] = Experiment(source, self._datasets)
            return [work(self._checked[source], None)]
        found = []
        for label in source.config.datasets:
            found.append(work(Experiment(source.on(label), self._datasets.apart()), label))
            gc.collect()
        return found

    @contextmanager
    def _scope(self) -> Iterator[None]:
        with threads(self.options.jobs), serial_blas, plugged.scope(self._models):
            yield

    def _folder(self, source: ConfigSource) -> Path | None:
        if self.options.out is not None:
            return Path(self.options.out, source.stem)
        return source.path and Path("results", folder_name(source.stem, source.overrides))

    def _claim(self, path: Path, source: ConfigSource, held: ExitStack) -> ResultsFolder:
        target = ResultsFolder(path)
        held.enter_context(target.locked())
        if not self.options.overwrite:
            target.require_own(source)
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

    def _run(self, source: ConfigSource, target: ResultsFolder | None, exports: Exports) -> Results:
        record = (
            target.identity(source) if target else SourceRecord(file=None, sha256=source.digest)
        )

        def carry_out(experiment: Experiment, dataset: str | None) -> Results:
            listener.get().say(summary(experiment.data))
            cache = self._cache(experiment, DEFAULT_FOLDER if target else None)
            with self._executor(experiment) as executor:
                run = Runner(experiment, cache, executor).run()
            exports.add(run, dataset)
            command = self._train_command(experiment, target) if target and not dataset else None
            return results_of(run, record, self.options.plugins, command)

        parts, labels = self._each(source, carry_out), source.config.datasets
        results = combined(source, dict(zip(labels, parts, strict=True))) if labels else parts[0]
        if target is None:
            return replace(results, exports=exports.texts())
        with target.drafting() as draft:
            results.write_tables(draft)
            files = {name: target.path.resolve() / f"{name}.csv" for name in exports.copy_to(draft)}
            write_report(results, draft)
            return replace(results, exports=files, manifest=results.manifest.write(draft))
