"""The fourth root of the rate, on which growth and noise are of similar size at every incidence."""

from dataclasses import dataclass

import numpy as np

from epicarta.models.common.kernels import FloatArray
from epicarta.models.common.rates import RATE_DENOMINATOR

COUNT_OFFSET = 0.5
POWER = 4


def compute_roots(counts: FloatArray) -> FloatArray:
    """Return the fourth root of `counts` plus `COUNT_OFFSET`."""
    return np.asarray(np.sqrt(np.sqrt(counts + COUNT_OFFSET)))


def invert_roots(roots: FloatArray) -> FloatArray:
    """Return the counts of `roots`, at least 0."""
    return np.asarray((roots.clip(0) ** POWER - COUNT_OFFSET).clip(0))


@dataclass(frozen=True, eq=False)
class RootScale:
    """Converts between counts, whose last axis is the areas, and the fourth root of their rates."""

    sizes: FloatArray  # (areas,): the population in units of `RATE_DENOMINATOR`

    @classmethod
    def from_population(cls, population: FloatArray) -> "RootScale":
        """Return the scale of areas with `population`. An unknown one is taken as the median."""
        return cls(np.nan_to_num(population, nan=np.nanmedian(population)) / RATE_DENOMINATOR)

    def to_roots(self, counts: FloatArray) -> FloatArray:
        """Return the root rates of `counts`."""
        return np.asarray(compute_roots(counts) / self.sizes ** (1 / POWER))

    def to_overall_roots(self, counts: FloatArray, is_included: np.ndarray) -> FloatArray:
        """Return the root rate of the sum of `counts` over the areas that are `is_included`, or over none."""
        size = self.sizes[is_included].sum() or 1
        return np.asarray(compute_roots(counts[..., is_included].sum(axis=-1)) / size ** (1 / POWER))

    def to_counts(self, roots: FloatArray) -> FloatArray:
        """Return the counts of the root rates `roots`."""
        return invert_roots(roots * self.sizes ** (1 / POWER))
