"""The counts that are tested: one per analysis period for the whole dataset, each group and each area."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from epicarta.data.errors import InputError
from epicarta.models.common.kernels import FloatArray
from epicarta.models.common.rates import MAX_MISSING_DAYS
from epicarta.models.nowcast import NowcastLevel
from epicarta.models.nowcast.series import ReportedSeries
from epicarta.models.rt.series import CaseSeries


class PeriodCounts(NamedTuple):
    """Arrays of shape (periods, series). A week of daily data is dated by its last day."""

    dates: pd.DatetimeIndex
    keys: pd.MultiIndex  # `level` and `area`. The first series is the whole dataset
    reported: FloatArray  # the sum of the known counts, so a lower bound. NaN if there is none
    estimated: FloatArray  # the final count, by the nowcast if there is one. NaN if it is unknown
    history: FloatArray  # `estimated`, with the midpoint of its range for a count that the source suppressed
    usable_period_count: int  # the later periods are reported too little to be estimated
    rolling_totals: pd.DataFrame  # `reported` and `estimated` of the whole, in the period that ends on each date


def build_period_counts(series: CaseSeries) -> PeriodCounts:
    """Return the counts of `series`. Weeks of daily data end on the weekday of its last usable day.

    Raise `InputError` if no analysis period is usable.
    """
    events = series.rates.events
    step = events.period.periods_per_analysis_period
    usable_period_count, start = divmod(series.usable_period_count, step)
    if not usable_period_count:
        noun = events.period.analysis_period.noun
        raise InputError(f"A baseline needs one complete {noun} of data. Choose a later as-of date.")
    stop = series.reported_period_count
    reported_series = ReportedSeries(events, series.groups)
    tables = {level.value: reported_series.get_counts(level) for level in NowcastLevel}
    reported = pd.concat(tables, axis="columns", names=["level", "area"], sort=False)
    estimated = np.hstack([_estimate_counts(series, level, tables[level].columns) for level in NowcastLevel])
    history = estimated
    if events.suppression_limit:
        is_suppressed = np.zeros(estimated.shape, bool)
        is_suppressed[:, -len(events.area_keys) :] = events.get_suppressed_mask()
        history = np.where(is_suppressed, (events.suppression_limit - 1) / 2, estimated)
    max_missing_count = min(MAX_MISSING_DAYS, step - 1)
    last_indices = np.minimum(np.arange(start, stop, step) + step, stop) - 1
    estimated_sums = _sum_periods(estimated[start:stop], step, max_missing_count)
    estimated_sums[usable_period_count:] = np.nan
    reported_sums = _sum_periods(reported.to_numpy()[start:stop], step, step - 1)
    # An area that is reported under another one has zeros in the file, and an unknown count.
    reported_sums[np.isnan(estimated_sums) & (reported_sums == 0)] = np.nan
    totals = pd.DataFrame({"reported": reported.iloc[:, 0], "estimated": estimated[:, 0]})
    rolling_totals = totals.rolling(step, min_periods=step - max_missing_count).sum()
    return PeriodCounts(
        dates=events.dates[last_indices],
        keys=reported.columns,
        reported=reported_sums,
        estimated=estimated_sums,
        history=_sum_periods(history[start:stop], step, max_missing_count),
        usable_period_count=usable_period_count,
        rolling_totals=rolling_totals.iloc[: series.usable_period_count],
    )


def _estimate_counts(series: CaseSeries, level: NowcastLevel, keys: pd.Index) -> FloatArray:
    """Return the final counts of `level`, shape (all periods, `keys`). They are NaN after the usable periods."""
    counts = series.compute_known_counts(level).reindex(series.rates.events.dates, columns=keys).to_numpy(float)
    if series.nowcast is None or keys.empty:
        return np.asarray(counts)
    return np.asarray((counts + series.compute_expected_changes(level)).clip(0))


def _sum_periods(counts: FloatArray, step: int, max_missing_count: int) -> FloatArray:
    """Return the sums of each `step` rows of `counts`, or NaN where more than `max_missing_count` are unknown."""
    padded_counts = np.pad(counts, ((0, -len(counts) % step), (0, 0)), constant_values=np.nan)
    blocks = padded_counts.reshape(-1, step, counts.shape[1])
    return np.where(np.isnan(blocks).sum(axis=1) <= max_missing_count, np.nansum(blocks, axis=1), np.nan)
