"""The Moving Epidemic Method (Vega et al. 2013, 2015): epidemic and intensity thresholds from earlier seasons."""

from enum import StrEnum
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from epicarta.data.period import Period
from epicarta.models.common.kernels import FloatArray

MIN_WEEKLY_GAIN = 0.028  # a further week belongs to the epidemic if it adds this share of the season's cases
POOLED_WEEK_COUNT = 30  # the highest weeks that a threshold rests on, over all seasons
EPIDEMIC_LEVEL = 0.95
INTENSITY_LEVELS = {"medium": 0.4, "high": 0.9, "very_high": 0.975}
THRESHOLD_NAMES = ["epidemic", "post_epidemic", *INTENSITY_LEVELS]
MIN_SEASON_COUNT = 3
MAX_SEASON_COUNT = 10
MIN_KNOWN_SHARE = 0.55  # of a season. Many systems report in weeks 40 to 20 only
MAX_LEADING_GAP_SHARE = 0.25  # of the first season, before the first date of the data
MIN_EPIDEMIC_SHARE = 0.5  # of the cases. A series with less in its epidemic periods has no seasonal epidemics
MIN_EPIDEMIC_CASES = 5


class Intensity(StrEnum):
    """The MEM level of a count. Every level above `BASELINE` is epidemic."""

    BASELINE = "baseline"
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    VERY_HIGH = "very high"


class Epidemics(NamedTuple):
    """The epidemic period of each season and series."""

    values: FloatArray  # (seasons, series, positions). A season that is unusable for a series is NaN throughout
    starts: np.ndarray  # (seasons, series): the first position of the epidemic, from 0
    stops: np.ndarray  # (seasons, series): the first position after it

    def select_before(self, season_index: int) -> Self:
        """Return the last `MAX_SEASON_COUNT` seasons before `season_index`."""
        return type(self)(*(array[:season_index][-MAX_SEASON_COUNT:] for array in self))


def find_epidemics(values: FloatArray, period: Period) -> Epidemics:
    """Return the epidemic periods of `values` (seasons, series, positions), whose positions are `period` apart.

    The MAP curve gives the largest share of a season's sum that any run of each length holds. The epidemic is the run
    after which the smoothed curve first gains less than `MIN_WEEKLY_GAIN` a week. A season is unusable if it has no
    cases, or if under `MIN_KNOWN_SHARE` of it is known. Other gaps between known values are interpolated.
    """
    position_count = values.shape[2]
    week_length = Period.WEEK.periods_per_year / period.periods_per_year
    is_usable = ((~np.isnan(values)).mean(axis=2) >= MIN_KNOWN_SHARE) & (np.nansum(values, axis=2) > 0)
    values = _interpolate_gaps(np.where(is_usable[..., None], values, np.nan))
    cumulative_sums = np.pad(np.nan_to_num(values).cumsum(axis=2), ((0, 0), (0, 0), (1, 0)))
    best_sums = np.zeros(cumulative_sums.shape)
    best_starts = np.zeros(cumulative_sums.shape, int)
    for length in range(1, position_count + 1):
        run_sums = cumulative_sums[..., length:] - cumulative_sums[..., :-length]
        best_sums[..., length] = run_sums.max(axis=2)
        best_starts[..., length] = run_sums.argmax(axis=2)
    map_curves = best_sums / np.where(is_usable, cumulative_sums[..., -1], 1.0)[..., None]
    smoothed_curves = map_curves @ _build_local_linear_smoother(position_count + 1, 1 / week_length).T
    is_flat = np.diff(smoothed_curves.clip(0), axis=2) < MIN_WEEKLY_GAIN * week_length
    lengths = np.where(is_flat.any(axis=2), is_flat.argmax(axis=2), position_count)
    starts = np.take_along_axis(best_starts, lengths[..., None], axis=2)[..., 0]
    return Epidemics(values, starts, starts + lengths)


def compute_thresholds(epidemics: Epidemics, period: Period) -> pd.DataFrame:
    """Return a row per series of `epidemics`: `THRESHOLD_NAMES`, `season_count` and the position `earliest_start`.

    The epidemic threshold is a normal prediction limit of each season's highest values before its epidemic. The
    intensity thresholds are log-normal quantiles of the highest values within it. All are NaN for a series with fewer
    than `MIN_SEASON_COUNT` usable seasons, or with under `MIN_EPIDEMIC_SHARE` of its cases in epidemics.
    """
    values, starts, stops = epidemics
    is_usable = ~np.isnan(values).all(axis=2)
    season_counts = is_usable.sum(axis=0)
    pooled_count = POOLED_WEEK_COUNT * period.periods_per_year / Period.WEEK.periods_per_year
    counts_per_season = np.maximum(np.round(pooled_count / season_counts.clip(1)), 1)
    positions = np.arange(values.shape[2])
    is_before = positions < starts[..., None]
    is_after = positions >= stops[..., None]
    epidemic_values = np.where(is_before | is_after, np.nan, values)

    thresholds = {}
    for name, is_included in {"epidemic": is_before, "post_epidemic": is_after}.items():
        highest_values = _select_highest(np.where(is_included, values, np.nan), counts_per_season)
        thresholds[name] = _compute_normal_quantile(highest_values, EPIDEMIC_LEVEL)
    peak_values = _select_highest(epidemic_values, counts_per_season)
    offsets = (peak_values == 0).any()
    log_peak_values = np.log(peak_values + offsets)
    for name, level in INTENSITY_LEVELS.items():
        thresholds[name] = np.exp(_compute_normal_quantile(log_peak_values, level)) - offsets

    earliest_starts = np.where(is_usable, starts, len(positions)).min(axis=0, initial=len(positions))
    table = pd.DataFrame(thresholds).assign(earliest_start=earliest_starts)
    has_epidemics = np.nansum(epidemic_values, axis=(0, 2)) >= MIN_EPIDEMIC_SHARE * np.nansum(values, axis=(0, 2))
    table = table[has_epidemics & (season_counts >= MIN_SEASON_COUNT)].reindex(table.index)
    return table.assign(season_count=season_counts)


def classify_intensities(counts: FloatArray, thresholds: pd.DataFrame) -> np.ndarray:
    """Return the index in `Intensity` of each of `counts` (periods, series), or -1 without a count or `thresholds`."""
    epidemic_thresholds = thresholds["epidemic"].to_numpy()
    is_epidemic = (counts > epidemic_thresholds) & (counts >= MIN_EPIDEMIC_CASES)
    exceeded_counts = (counts[..., None] > thresholds[list(INTENSITY_LEVELS)].to_numpy()).sum(axis=2)
    return np.where(np.isnan(counts + epidemic_thresholds), -1, is_epidemic * (1 + exceeded_counts))


def _interpolate_gaps(values: FloatArray) -> FloatArray:
    is_unknown = np.isnan(values)
    has_gap = is_unknown.any(axis=2) & ~is_unknown.all(axis=2)
    values = values.copy()
    values[has_gap] = pd.DataFrame(values[has_gap].T).interpolate(limit_area="inside").to_numpy().T
    return values


def _build_local_linear_smoother(point_count: int, bandwidth: float) -> FloatArray:
    """Return the matrix of a local linear regression on `point_count` equidistant points, with a Gaussian kernel."""
    offsets = np.arange(point_count) - np.arange(point_count)[:, None]
    weights = np.exp(-0.5 * (offsets / bandwidth) ** 2)
    first_moments = (weights * offsets).sum(axis=1, keepdims=True)
    second_moments = (weights * offsets**2).sum(axis=1, keepdims=True)
    coefficients = weights * (second_moments - offsets * first_moments)
    return np.asarray(coefficients / coefficients.sum(axis=1, keepdims=True))


def _select_highest(values: FloatArray, counts_per_season: FloatArray) -> pd.DataFrame:
    """Return the `counts_per_season` highest of `values` in each season, with a column per series, padded with NaN."""
    max_count = min(int(counts_per_season.max()), values.shape[2])
    descending_values = -np.sort(-values, axis=2)[..., :max_count]
    highest_values = np.where(np.arange(max_count) < counts_per_season[:, None], descending_values, np.nan)
    return pd.DataFrame(highest_values.swapaxes(1, 2).reshape(-1, values.shape[1]))


def _compute_normal_quantile(values: pd.DataFrame, level: float) -> pd.Series:
    return values.mean() + ndtri(level) * values.std()
