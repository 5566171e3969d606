"""Running experiments from end to end: what `recbench run` and `recbench plot` do."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from recbench.core.errors import InputError
from recbench.core.progress import listener
from recbench.core.table import Row
from recbench.core.threads import threads
from recbench.datasets.ratings import Ratings
from recbench.datasets.summary import summary
from recbench.experiment.cache import Cache, cache_folder
from recbench.experiment.executors import Executor, Local
from recbench.experiment.experiment import Datasets, Experiment
from recbench.experiment.folder import ResultsFolder
from recbench.experiment.overrides import folder_name
from recbench.experiment.plugins import load_plugins
from recbench.experiment.record import record
from recbench.experiment.results import ALWAYS_WRITTEN, RECORD, Results
from recbench.experiment.runner import Runner
from recbench.experiment.source import ConfigSource
from recbench.experiment.tabulation import Tabulation
from recbench.report.publish import write_report

ConfigLike = str | Path | Mapping[str, Any]


@dataclass(frozen=True)
class Options:
    """The options of `recbench run`, under the same names."""

    out: str | Path | None = None
    overrides: Sequence[str] = ()
    jobs: int | None = None
    data_dir: str | Path | None = None
    fresh: bool = False
    overwrite: bool = False
    scheduler: str | None = None
    plugins: Sequence[str | Path] = ()


def run(config: ConfigLike, **options: Any) -> Results:
    """Run one experiment, given as a file or a dict, and return its tables.

    A file's results are written as on the command line; a dict's only if `out` is given.
    In a dict, `dataset` may be `Ratings`.
    """
    chosen = Options(**options)
    datasets = Datasets(chosen.data_dir)
    if isinstance(config, Mapping) and isinstance(config.get("dataset"), Ratings):
        config = {**config, "dataset": datasets.adopt(config["dataset"])}
    [(_, results)] = Batch([config], chosen, datasets).run()
    return results


def plot(folder: str | Path) -> None:
    """Redraw a results folder's figures and report from its tables."""
    Results.read(folder)
    target = ResultsFolder(Path(folder))
    with target.locked(), target.drafting() as draft:
        results = Results.read(folder)
        for name in results.run["files"]:
            if name.endswith(".csv") and (stored := Path(folder, Path(name).name)).exists():
                shutil.copy(stored, draft)
        _complete(results, draft)


class Batch:
    """Several configs, all checked before any is run."""

    def __init__(
        self, configs: Sequence[ConfigLike], options: Options, datasets: Datasets | None = None
    ) -> None:
        self.options = options
        load_plugins(options.plugins)
        sources = [ConfigSource(config, options.overrides) for config in configs]
        self._folders = [self._folder(source) for source in sources]
        for folder in self._folders:
            if folder and self._folders.count(folder) > 1:
                raise InputError(f"{folder}: two of these configs would write here. Rename one.")
        datasets = datasets or Datasets(options.data_dir)
        with threads(options.jobs):
            self._experiments = [Experiment(source, datasets) for source in sources]

    def preview(self) -> list[Row]:
        with threads(self.options.jobs):
            return [
                {"config": experiment.source.stem, **row}
                for experiment in self._experiments
                for row in self._runner(experiment).preview()
            ]

    def run(self) -> Iterator[tuple[Path | None, Results]]:
        with threads(self.options.jobs), ExitStack() as held:
            targets = [
                self._claim(path or Path(held.enter_context(TemporaryDirectory()), "run"), e, held)
                for path, e in zip(self._folders, self._experiments, strict=True)
            ]
            for path, target, experiment in zip(
                self._folders, targets, self._experiments, strict=True
            ):
                yield path, self._run(experiment, target, report=path is not None)

    def _folder(self, source: ConfigSource) -> Path | None:
        if self.options.out is not None:
            return Path(self.options.out, source.stem)
        return source.path and Path("results", folder_name(source.stem, source.overrides))

    def _claim(self, path: Path, experiment: Experiment, held: ExitStack) -> ResultsFolder:
        target = ResultsFolder(path)
        held.enter_context(target.locked())
        if not self.options.overwrite:
            target.require_own(experiment.source)
        target.require_free([RECORD, *(f"{table}.csv" for table in ALWAYS_WRITTEN)])
        return target

    def _runner(self, experiment: Experiment) -> Runner:
        return Runner(experiment, Cache(experiment.parts, cache_folder()), fresh=self.options.fresh)

    def _executor(self, experiment: Experiment) -> AbstractContextManager[Executor]:
        if self.options.scheduler is None:
            return nullcontext(Local(experiment.parts))
        try:
            from recbench.experiment.cluster import connected
        except ImportError:
            raise InputError("--scheduler needs Dask: pip install 'dask[distributed]'") from None
        return connected(self.options.scheduler, experiment.parts)

    def _run(self, experiment: Experiment, target: ResultsFolder, *, report: bool) -> Results:
        hear, runner = listener.get(), self._runner(experiment)
        hear.say(summary(experiment.data))
        with self._executor(experiment) as executor:
            runner.run(executor)
        tabulation = Tabulation(runner)
        tables = tabulation.tables()
        facts = record(
            runner, tabulation.holdouts, tables["summary"], [Path(p) for p in self.options.plugins]
        )
        results = Results(facts | {"source": target.identity(experiment.source)}, **tables)
        with target.drafting() as draft:
            results.write_tables(draft)
            if experiment.config.predictions:
                with (draft / "predictions.csv").open("w", encoding="utf-8", newline="") as file:
                    for place, table in enumerate(tabulation.predictions()):
                        table.write_csv(file, header=place == 0)
            return _complete(results, draft, report=report)


def _complete(results: Results, draft: Path, *, report: bool = True) -> Results:
    """Add the report and the record to a draft's tables. The report sees only what is stored."""
    results.write_record(draft)
    stored = Results.read(draft)
    if report:
        write_report(stored, draft)
        stored.write_record(draft)
    return stored
