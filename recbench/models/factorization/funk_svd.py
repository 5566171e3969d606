"""Simon Funk's SVD, as in section 4.4 of Moya (2013)."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from recbench.contract import settings
from recbench.contract.biases import NORMALIZATIONS
from recbench.core.arrays import Floats
from recbench.core.progress import report_progress
from recbench.core.table import Row
from recbench.core.threads import checkpoint
from recbench.data.ratings import Ratings
from recbench.kernels import loops
from recbench.models.factor_scorer import add_products
from recbench.models.factorization.funk_schedule import Crew, Schedule
from recbench.models.factorization.ridge import fold_in_normalized
from recbench.models.factors import FactorModel
from recbench.models.settings import (
    Epochs,
    Factors,
    Penalty,
    Rate,
    Start,
    given_or,
    space,
    within,
)

# A factor idles near zero before it takes off, and so moves little at first. It has ended only
# if it has died to this share of its random start, or has grown past that and levelled off.
DEAD = 1e-3
LEVEL = 1e-4


class FunkSVD(FactorModel):
    """Factors trained one after another by gradient descent: the thesis's SVD.

    With e = residual - pq and a = learning_rate / (1 + epoch / annealing), each rating makes
    p += a (e q - λ p) and q += a (e p - λ q).
    """

    name = "funk-svd"
    search_space = space(
        factors=[2, 5, 10, 20, 30, 45], regularization=within(3), learning_rate=within(3)
    )

    class Settings(settings.Settings):
        factors: Factors = 30
        epochs: Epochs = 60
        learning_rate: Rate = None
        regularization: Penalty = None
        annealing: float = Field(
            default=1000, ge=0, description="Epochs until the rate has halved; 0 keeps it constant"
        )
        init: Start = None
        normalize: Literal["none", "item-mean", "item-user", "baseline"] = Field(
            default="baseline", description="What to subtract from the ratings before training"
        )
        residual_cache: bool = Field(
            default=True, description="Store the finished factors' residuals, not recompute them"
        )
        stop_singular: float = Field(
            default=0,
            ge=0,
            lt=1,
            description="Stop at a singular value below this share of the largest; 0 is off",
        )
        stop_change: float = Field(
            default=0, ge=0, description="End a factor when no value moves more; 0 is off"
        )
        min_epochs: int = Field(default=100, ge=0, description="Epochs before `stop_change` acts")

    settings: Settings
    _factor_log: Sequence[Row] = ()

    @property
    def nests(self) -> str | None:
        return "factors" if self.settings.residual_cache else None

    @property
    def suited_settings(self) -> Mapping[str, float]:
        deviation = self.train.deviation
        return {"learning_rate": 0.005 / deviation, "regularization": 0.05 * deviation}

    def start(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The first values, factors x users and factors x items, drawn a factor at a time."""
        reach = given_or(self.settings.init, 0.1 * math.sqrt(self.train.deviation))
        users, items = self.train.n_users, self.train.n_items
        values = rng.uniform(-reach, reach, (self.settings.factors, users + items))
        return values[:, :users], values[:, users:]

    def learn(self, train: Ratings, rng: np.random.Generator) -> None:
        self.biases = NORMALIZATIONS[self.settings.normalize].fit(train)
        schedule = Schedule(train)
        residuals = self.biases.residuals(train).values.take(schedule.order)
        p, q = self.start(rng)
        if not self.settings.residual_cache:  # rows of all factors, for the dot products
            p, q = np.asfortranarray(p), np.asfortranarray(q)
        self._factor_log = log = list[Row]()
        kept, largest = 0, 0.0
        while kept < self.settings.factors:
            began = time.perf_counter()
            epochs, singular = self._train_factor(kept, schedule, residuals, p, q)
            largest = max(largest, singular)
            keep = singular >= self.settings.stop_singular * largest
            report = {"factor": kept + 1, "epochs_run": epochs, "singular_value": singular}
            log.append({**report, "kept": keep, "seconds": time.perf_counter() - began})
            if not keep:
                break
            kept += 1
            report_progress(kept / self.settings.factors)
        self.user_factors, self.item_factors = p[:kept].T.copy(), q[:kept].T.copy()

    def _train_factor(
        self, factor: int, schedule: Schedule, residuals: Floats, p: Floats, q: Floats
    ) -> tuple[int, float]:
        pairs, penalty = (schedule.users, schedule.items), self._setting("regularization")
        if not self.settings.residual_cache:
            return self._descend(
                lambda rate: loops.funk_epoch_uncached(
                    *pairs, residuals, p.T, q.T, factor, rate, penalty
                ),
                p[factor],
                q[factor],
            )
        with Crew(schedule, residuals, p[factor], q[factor], penalty) as run_epoch:
            outcome = self._descend(run_epoch, p[factor], q[factor])
        add_products(residuals, *pairs, -p[factor, :, None], q[factor, :, None])
        return outcome

    def _descend(
        self, run_epoch: Callable[[float], None], p: Floats, q: Floats
    ) -> tuple[int, float]:
        """Run one factor's epochs. Return how many it took, and its singular value |p| |q|."""
        s = self.settings
        rate = self._setting("learning_rate")
        p[self.cold_users] = q[self.cold_items] = 0  # or their start would count in the norms
        last_p, last_q = p.copy(), q.copy()
        first = singular = float(np.linalg.norm(p) * np.linalg.norm(q))
        for epoch in range(1, s.epochs + 1):
            checkpoint()
            run_epoch(rate / (1 + (epoch - 1) / (s.annealing or math.inf)))
            p_change, p_norm = loops.movement(p, last_p)
            q_change, q_norm = loops.movement(q, last_q)
            before, singular = singular, p_norm * q_norm
            if not math.isfinite(singular):
                raise self.diverged(f"Try a learning_rate below {rate:g}.")
            still = epoch >= s.min_epochs and max(p_change, q_change) < s.stop_change
            dead = singular < min(before, DEAD * first)
            grown = first < singular < before * (1 + LEVEL)
            if still and (dead or grown):
                break
        return epoch, singular

    def adopt(self, newcomers: Ratings) -> None:
        normalize, penalty = self.settings.normalize, self._setting("regularization")
        fold_in_normalized(self, normalize, newcomers, penalty, weights=newcomers.user_counts)
