"""What the sampled models share: their settings, and turning mean vectors into a factor model."""

import math

import numpy as np
from pydantic import Field

from recbench.contract import settings
from recbench.contract.biases import Biases
from recbench.core.arrays import Floats, Reals
from recbench.models.factors import FactorModel
from recbench.models.settings import Epochs, Factors


class SamplerSettings(settings.Settings):
    factors: Factors = 30
    epochs: Epochs = 100
    burn_in: float = Field(
        default=0.2, ge=0, lt=1, description="Share of the sweeps left out of the average"
    )

    @property
    def averaged(self) -> range:
        return range(int(self.burn_in * self.epochs), self.epochs)


class SampledModel(FactorModel):
    """It samples on standardized ratings. A vector is a user's or item's factors, then its bias."""

    item_vectors: Floats
    prior_mean: Floats
    """The typical user's vector."""
    prior_penalty: Floats

    def restore_scale(self, users: Reals) -> None:
        """Also center the vectors, so that zeros are right for whoever is cold."""
        typical_user = self.prior_mean
        typical_item = self.item_vectors[self.train.item_counts > 0].mean(axis=0)
        p, q = users - typical_user, self.item_vectors - typical_item
        p[self.cold_users] = q[self.cold_items] = 0
        deviation = self.train.deviation
        shift = typical_user[:-1] @ typical_item[:-1] + typical_user[-1] + typical_item[-1]
        self.biases = Biases(
            self.train.mean + deviation * float(shift),
            deviation * (p[:, -1] + p[:, :-1] @ typical_item[:-1]),
            deviation * (q[:, -1] + q[:, :-1] @ typical_user[:-1]),
        )
        root = math.sqrt(deviation)
        self.user_factors = (root * p[:, :-1]).astype(np.float32)
        self.item_factors = (root * q[:, :-1]).astype(np.float32)
