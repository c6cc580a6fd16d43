"""Reports that arrive in batches, such as weekly stored versions of daily data. Their delays are interval-censored."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from epicarta.models.common.kernels import FloatArray
from epicarta.models.nowcast.triangle import Triangle

WINDOW_PERIOD_COUNT = 42
MAX_BATCH_SHARE = 0.65  # of report periods. Reporting on five days of seven is a weekday effect
MIN_MEDIAN_BATCH_SIZE = 6  # with fewer cases to a batch, periods without a report occur by chance
EM_ITERATION_COUNT = 30


def find_batch_periods(triangle: Triangle, origin: int) -> np.ndarray | None:
    """Return the report periods up to `origin` that have reports, or None if recent reporting is continuous."""
    sizes = triangle.report_sizes[: origin + 1]
    recent_sizes = sizes[max(origin - WINDOW_PERIOD_COUNT, triangle.first_report_period, -1) + 1 :]
    batch_sizes = recent_sizes[recent_sizes > 0]
    if not 0 < len(batch_sizes) <= MAX_BATCH_SHARE * len(recent_sizes):
        return None
    # A new outbreak also has many empty periods, but its reports fall on consecutive ones.
    is_after_gap = np.diff(np.flatnonzero(recent_sizes), prepend=-1) > 1
    if batch_sizes[is_after_gap].sum() < batch_sizes.sum() / 2 or np.median(batch_sizes) < MIN_MEDIAN_BATCH_SIZE:
        return None
    return np.flatnonzero(sizes)


def impute_delays(triangle: Triangle, batch_periods: np.ndarray) -> Triangle:
    """Return `triangle` with each batch spread over the report periods since the previous one of `batch_periods`.

    The delay distribution that spreads them is estimated by expectation-maximisation. Later reports are dropped.
    """
    report_periods = triangle.report_periods
    is_imputed = (report_periods > triangle.first_report_period) & (report_periods <= batch_periods[-1])
    is_imputed[:, -1] = False
    periods, delays = np.nonzero(is_imputed)
    delay_count = report_periods.shape[1]
    batch_delays = batch_periods[np.searchsorted(batch_periods, periods + delays)] - periods
    batch_cells = periods * delay_count + batch_delays.clip(max=delay_count - 1)
    shares = _estimate_shares(triangle, is_imputed, batch_cells)

    backlog_cells = np.flatnonzero(report_periods <= triangle.first_report_period)
    sources = np.concatenate([batch_cells, backlog_cells])
    targets = np.concatenate([np.flatnonzero(is_imputed), backlog_cells])
    weights = np.concatenate([shares, np.ones(len(backlog_cells))])
    transfer = sparse.csr_array((weights, (sources, targets)), (report_periods.size, report_periods.size))
    return replace(
        triangle,
        cells=triangle.cells @ transfer,
        totals=(triangle.totals.ravel() @ transfer).reshape(report_periods.shape),
        removals=(triangle.removals.ravel() @ transfer).reshape(report_periods.shape),
    )


def _estimate_shares(triangle: Triangle, is_imputed: np.ndarray, batch_cells: np.ndarray) -> FloatArray:
    """Return the share of its batch that belongs to each cell of `is_imputed`. `batch_cells` are flat indices."""
    periods, delays = np.nonzero(is_imputed)
    period_count, delay_count = is_imputed.shape
    batch_counts = (triangle.totals + 2 * triangle.removals).ravel()[batch_cells]
    probabilities = np.ones(delay_count)
    for _ in range(EM_ITERATION_COUNT):
        cell_probabilities = probabilities[delays]
        shares = cell_probabilities / np.bincount(batch_cells, cell_probabilities)[batch_cells]
        counts = shares * batch_counts
        observed_shares = np.bincount(periods, cell_probabilities, period_count)[periods]
        period_sizes = np.bincount(periods, counts, period_count)[periods] / observed_shares
        exposures = np.bincount(delays, period_sizes, delay_count)
        probabilities = (np.bincount(delays, counts, delay_count) + 1e-6) / (exposures + 1e-6 * exposures.max() + 1e-9)
    return np.asarray(shares)
