"""The large tables that are written on request: predictions, lists, and each user's metrics."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import TextIO

import numpy as np

from recbench.config.schema import Config
from recbench.core.arrays import ratio
from recbench.core.table import Row, Table, as_text
from recbench.data.ratings import Ratings
from recbench.evaluation.answers import Answers
from recbench.experiment.plan import Variant
from recbench.experiment.run import Run
from recbench.results.tabulation import measures_of


class Exports(ExitStack):
    """They wait in temporary files, since together they need not fit in memory."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self._swept = list(dict.fromkeys([*names for names in config.swept.values()]))
        self._files: dict[str, TextIO] = {
            name: self.enter_context(TemporaryFile("w+", encoding="utf-8", newline=""))  # noqa: SIM115
            for name in TABLES
            if getattr(config, name)
        }

    def add(self, run: Run, dataset: str | None) -> None:
        outcome_of = lru_cache(1)(run.outcome)
        for split in range(len(run.holdouts)) if self._files else ():
            for variant, slots in run.test_slots.items():
                if (slot := slots.get(split)) is None:
                    continue
                answers = outcome_of(slot.fit).answers(run.holdout(variant, split), slot.step)
                same: Row = {} if dataset is None else {"dataset": dataset}
                same |= {"label": variant.label, "split": split}
                same |= {name: as_text(variant.swept.get(name)) for name in self._swept}
                for name, file in self._files.items():
                    for table in TABLES[name](run, variant, answers):
                        front = {
                            k: np.full(len(table.user), v, dtype=object) for k, v in same.items()
                        }
                        Table(front | table).write_csv(file, header=not file.tell())

    def texts(self) -> dict[str, Path | str]:
        return {name: _rewound(file).read() for name, file in self._files.items()}

    def copy_to(self, folder: Path) -> list[str]:
        for name, file in self._files.items():
            with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as copy:
                shutil.copyfileobj(_rewound(file), copy)
        return list(self._files)


def _rewound(file: TextIO) -> TextIO:
    file.seek(0)
    return file


def _predictions(run: Run, variant: Variant, answers: Answers) -> Iterator[Table]:
    assert answers.predictions is not None
    test, scores = answers.holdout.test, answers.predictions.scores
    yield Table(
        user=test.user_ids.labels[test.users],
        item=test.item_ids.labels[test.items],
        rating=test.values if isinstance(test, Ratings) else np.full(len(test), np.nan),
        prediction=scores.clip(*test.scale)
        if isinstance(test, Ratings) and not run.ranks_only(variant)
        else scores,
    )


def _lists(run: Run, variant: Variant, answers: Answers) -> Iterator[Table]:
    assert answers.lists is not None
    lists, test = answers.lists, answers.holdout.test
    rows, places = lists.occupied.nonzero()
    yield Table(
        user=test.user_ids.labels[answers.holdout.users[rows]],
        rank=places + 1,
        item=test.item_ids.labels[lists.items[rows, places]],
        hit=lists.hits[rows, places].astype(int),
    )


def _per_user(run: Run, variant: Variant, answers: Answers) -> Iterator[Table]:
    """A user who does not count toward a metric has no row."""
    users = answers.holdout.test.user_ids.labels[answers.holdout.users]
    for metric, top_n in measures_of(run, variant):
        if metric.additive:
            top, bottom = metric.terms(answers, top_n)
            counts = bottom > 0
            yield Table(
                user=users[counts],
                top_n=np.full(counts.sum(), top_n),
                metric=np.full(counts.sum(), metric.name, dtype=object),
                value=ratio(top, bottom)[counts] ** (0.5 if metric.root else 1),
                count=bottom[counts].round().astype(int),
            )


TABLES: dict[str, Callable[[Run, Variant, Answers], Iterator[Table]]] = {
    "predictions": _predictions,
    "per_user": _per_user,
    "lists": _lists,
}
