"""`predictions.csv`: a row for each test pair of each variant."""

from collections.abc import Iterator
from functools import lru_cache
from io import StringIO
from pathlib import Path
from typing import TextIO

import numpy as np

from recbench.core.table import Table, as_text
from recbench.data.ratings import Ratings
from recbench.experiment.run import Run


def write_predictions(run: Run, folder: Path) -> None:
    with (folder / "predictions.csv").open("w", encoding="utf-8", newline="") as file:
        _write(run, file)


def predictions_text(run: Run) -> str:
    _write(run, text := StringIO(newline=""))
    return text.getvalue()


def _write(run: Run, file: TextIO) -> None:
    for position, table in enumerate(_tables(run)):
        table.write_csv(file, header=position == 0)


def _tables(run: Run) -> Iterator[Table]:
    """A table per variant and split, so that they need not all be in memory."""
    outcome_of = lru_cache(1)(run.outcome)
    for split, holdout in enumerate(run.holdouts):
        test = holdout.test
        ratings = test.values if isinstance(test, Ratings) else np.full(len(test), np.nan)
        for variant, slots in run.test_slots.items():
            if (slot := slots.get(split)) is None:
                continue
            scores = outcome_of(slot.fit).scores
            assert scores is not None
            scale = (-np.inf, np.inf)
            if isinstance(test, Ratings) and not run.ranks_only(variant):
                scale = test.scale
            same = {"label": variant.label, "split": split}
            same |= {name: as_text(variant.swept.get(name)) for name in run.experiment.config.swept}
            yield Table(
                {name: np.full(len(test), value, dtype=object) for name, value in same.items()},
                user=test.user_ids.labels[test.users],
                item=test.item_ids.labels[test.items],
                rating=ratings,
                prediction=scores[slot.step].clip(*scale),
            )
