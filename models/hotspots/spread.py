"""The state of the whole epidemic: its level against the usual one, its trend, and how many areas it affects."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from epicarta.models.common.kernels import IntArray
from epicarta.models.hotspots.recent import (
    BASELINE_PERIOD_COUNT,
    FAMILYWISE_ERROR_RATE,
    MIN_ALERT_CASE_COUNT,
    MIN_ELEVATED_RATIO,
    PeriodSums,
    compute_excess_scores,
)
from epicarta.models.nowcast import compute_trend_signs

USUAL_QUANTILE = 0.25  # of the earlier totals: a level between epidemics
MAX_USUAL_PERIOD_COUNT = 156
MIN_RISE_RATIO = 1.5
WIDESPREAD_SHARE = 2 / 3  # of the reporting areas
MIN_WIDESPREAD_AREA_COUNT = 4


@np.errstate(divide="ignore", invalid="ignore")
def detect_elevated_totals(totals: PeriodSums, stops: IntArray) -> np.ndarray:
    """Return whether the last period of `totals` before each of `stops` is significantly above the usual level.

    In a first wave the usual level is unknown, so a steep and significant rise over the baseline counts too.
    """
    sums = totals.sum_lags(stops, MAX_USUAL_PERIOD_COUNT + 1)[..., 0]
    usual_totals = pd.DataFrame(sums[1:]).quantile(USUAL_QUANTILE).to_numpy()
    baseline_periods = sums[1 : 1 + BASELINE_PERIOD_COUNT]
    baseline_totals = np.nansum(baseline_periods, axis=0)
    baseline_lengths = (~np.isnan(baseline_periods)).sum(axis=0)
    is_steep = sums[0] > MIN_RISE_RATIO * baseline_totals / baseline_lengths
    rise_scores = compute_excess_scores(sums[0], baseline_totals, 1 / (1 + baseline_lengths))
    is_rising = is_steep & (rise_scores > -ndtri(FAMILYWISE_ERROR_RATE)) & (sums[0] >= MIN_ALERT_CASE_COUNT)
    return np.asarray(is_rising | (compute_trend_signs(sums[0], MIN_ELEVATED_RATIO * usual_totals) > 0))


def detect_receding_totals(totals: PeriodSums, stops: IntArray) -> np.ndarray:
    """Return whether the last period of `totals` before each of `stops` is significantly below its baseline."""
    sums = totals.sum_lags(stops, BASELINE_PERIOD_COUNT + 1)[..., 0]
    return np.asarray(compute_trend_signs(sums[0], sums[1:].mean(axis=0)) < 0)


def detect_widespread(areas: PeriodSums, stops: IntArray) -> dict[str, np.ndarray]:
    """Return whether most `areas` are high, rising, or either, in the last period before each of `stops`.

    An area is high if its count exceeds its own earlier mean times `MIN_ELEVATED_RATIO`.
    """
    cases = areas.sum_lags(stops, 1)[0]
    earlier_means, _ = areas.compute_earlier_means(stops)
    has_enough_cases = cases >= MIN_ALERT_CASE_COUNT
    is_high = has_enough_cases & (cases > MIN_ELEVATED_RATIO * earlier_means)
    is_rising = has_enough_cases & (areas.compute_trend_signs(stops) > 0)
    min_area_counts = (WIDESPREAD_SHARE * (~np.isnan(cases)).sum(axis=1)).clip(MIN_WIDESPREAD_AREA_COUNT)
    masks = {"is_widely_high": is_high, "is_widely_rising": is_rising, "is_widespread": is_high | is_rising}
    return {name: mask.sum(axis=1) >= min_area_counts for name, mask in masks.items()}
