"""The network of lasso coefficients, its column norms, and the two resampling checks against false drivers."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from epicarta.models.common.kernels import FloatArray, IntArray
from epicarta.models.dominance.lasso import fit_rigorous_lasso
from epicarta.models.dominance.panel import standardize_rows
from epicarta.models.dominance.settings import Measure

MIN_RESIDUAL_VARIANCE = 1e-6


class Network(NamedTuple):
    """The links between areas, and the dominance of each area."""

    norms: FloatArray  # (areas,)
    coefficients: csr_array  # (targets, sources), summed over lags


class NetworkEstimator(NamedTuple):
    """The options that every network of one fit has in common."""

    lag_count: int  # in periods
    measure: Measure
    bandwidth: int

    def fit_network(
        self, series: FloatArray, period_indices: IntArray | None = None, excluded_links: IntArray | None = None
    ) -> Network:
        """Return the network of `series` (areas, periods), fitted on `period_indices` or else on all periods.

        `excluded_links` are flat indices into the coefficient matrix. Those links are dropped after the regression.
        """
        area_count = len(series)
        if period_indices is None:
            period_indices = np.arange(self.lag_count, series.shape[1])
        lagged_series = None
        if self.lag_count:
            lags = range(1, self.lag_count + 1)
            lagged_series = standardize_rows(np.vstack([series[:, period_indices - lag] for lag in lags]))
        lasso = fit_rigorous_lasso(standardize_rows(series[:, period_indices]), lagged_series, bandwidth=self.bandwidth)

        entries = lasso.coefficients.tocoo()
        entry_sources = entries.col % area_count
        is_link = entry_sources != entries.row
        if excluded_links is not None:
            is_link &= ~np.isin(entries.row.astype(np.int64) * area_count + entry_sources, excluded_links)
        targets = entries.row[is_link]
        sources = entry_sources[is_link]
        coefficients = entries.data[is_link]
        if self.measure is Measure.CONCENTRATION:
            precision = 1 / np.maximum(lasso.residual_variance, MIN_RESIDUAL_VARIANCE)
            norms = precision + np.bincount(sources, np.abs(coefficients) * precision[targets], area_count)
        else:
            norms = np.bincount(sources, np.abs(coefficients), area_count).astype(float)
        return Network(norms, csr_array((coefficients, (targets, sources)), (area_count, area_count)))

    def compute_norms(self, series: FloatArray, period_indices: IntArray) -> FloatArray:
        """Return the norm of each row of `series` (areas, periods), fitted on `period_indices`."""
        return self.fit_network(series, period_indices).norms

    def compute_null_norms(
        self, series: FloatArray, coefficients: csr_array, periods_per_week: int, rng: Generator
    ) -> FloatArray:
        """Return the norms after `rng` shifts each row of `series` circularly by a multiple of `periods_per_week`.

        Two areas can draw the same shift. If the observed `coefficients` link them, that link is signal and not noise,
        so it is excluded.
        """
        area_count, period_count = series.shape
        shift_weeks = rng.integers(period_count // periods_per_week, size=area_count)
        shifted_indices = (np.arange(period_count) + periods_per_week * shift_weeks[:, None]) % period_count
        shifted_series = np.take_along_axis(series, shifted_indices, axis=1)
        targets, sources = coefficients.nonzero()
        links = targets.astype(np.int64) * area_count + sources
        has_equal_shifts = shift_weeks[targets] == shift_weeks[sources]
        return self.fit_network(shifted_series, excluded_links=links[has_equal_shifts]).norms


def find_gap_threshold(norms: FloatArray, null_level: float = np.inf) -> float:
    """Return the geometric mean of the two consecutive positive `norms` with the largest ratio.

    At most half of the areas lie above it. If every positive norm exceeds `null_level`, the gap between the smallest
    and `null_level` is considered too.
    """
    descending = np.sort(norms[norms > 0])[::-1]
    if len(descending) and descending[-1] > null_level:
        descending = np.append(descending, max(null_level, 1e-9))
    descending = descending[: len(norms) // 2 + 1]
    if len(descending) < 2:
        return float(descending.sum() / 2)
    gap_index = np.argmax(descending[:-1] / descending[1:])
    return float(np.sqrt(descending[gap_index] * descending[gap_index + 1]))


def draw_block_bootstrap(period_indices: IntArray, block_length: int, rng: Generator) -> IntArray:
    """Return the distinct `period_indices` of a circular block bootstrap with `block_length`, drawn with `rng`.

    The penalty would treat a repeated period as an independent observation, and admit four times as many links.
    """
    period_count = len(period_indices)
    block_count = -(-period_count // block_length)
    block_starts = rng.integers(period_count, size=(block_count, 1))
    sample = (block_starts + np.arange(block_length)).ravel()[:period_count] % period_count
    return np.take(period_indices, np.unique(sample))
