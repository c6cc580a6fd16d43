"""`classify` turns baselines into alarms, with false-discovery control and the fixed thresholds."""

from enum import StrEnum

import numpy as np
import pandas as pd

from epicarta.data.errors import InputError
from epicarta.models.aberrations.analysis import Fit
from epicarta.models.aberrations.settings import Method, Thresholds
from epicarta.models.common.kernels import FloatArray
from epicarta.models.common.rates import RATE_DENOMINATOR
from epicarta.models.nowcast import NowcastLevel


class Status(StrEnum):
    """The verdict on one count. The first three are alarms, in order of precedence."""

    ABOVE_BASELINE = "above baseline"
    EARLY_EPIDEMIC = "early epidemic"
    ABOVE_FIXED_THRESHOLD = "above fixed threshold"
    ELEVATED = "elevated"  # above its upper limit, but not significant at the false discovery rate
    USUAL = "usual"
    UNKNOWN = "unknown"  # the count or the baseline is unknown, or the shared view withholds the verdict


def classify(result: Fit, thresholds: Thresholds | None = None) -> pd.DataFrame:
    """Return `result.weeks` with `q_value`, `status` and `alarm`.

    A period after `result.latest_date` is still being reported, so only its alarms have rows. Raise `InputError` for
    `thresholds.fixed_rate` without populations.
    """
    thresholds = thresholds or Thresholds()
    weeks = result.weeks
    p_values = weeks["p_value"].to_numpy().reshape(-1, len(result.series))
    q_values = np.full(p_values.shape, np.nan)
    is_single_test = np.zeros(p_values.shape, bool)
    for level in NowcastLevel:
        is_in_level = result.series.index.get_level_values("level") == level
        q_values[:, is_in_level] = adjust_p_values(p_values[:, is_in_level])
        is_single_test[:, is_in_level] = is_in_level.sum() == 1
    # A single series keeps the published rule. The fallback to EARS does not: it flags any rise from a flat baseline.
    is_fallback = (weeks["method"] == Method.EARS_C2) & (result.settings.method is Method.AUTO)
    is_discovery = (q_values.ravel() <= thresholds.false_discovery_rate) | (is_single_test.ravel() & ~is_fallback)
    fixed_limits = np.tile(_compute_fixed_limits(result, thresholds), len(p_values))
    alarm_conditions = [
        weeks["exceeds_baseline"] & is_discovery,
        weeks["is_early_epidemic"],
        weeks["estimated_cases"].fillna(weeks["cases"]).round() >= fixed_limits,
    ]
    is_known = weeks["estimated_cases"].notna() & weeks["upper"].notna()
    conditions = [*alarm_conditions, weeks["exceeds_baseline"], is_known]
    status_indices = np.select(conditions, range(len(conditions)), len(conditions))
    table = weeks.assign(
        q_value=q_values.ravel(),
        status=pd.Categorical.from_codes(status_indices, list(Status)),
        alarm=status_indices < len(alarm_conditions),
    )
    return table[table["alarm"] | (table.index.get_level_values("date") <= result.latest_date)]


def classify_latest(result: Fit, thresholds: Thresholds | None = None) -> pd.DataFrame:
    """Return one row of `classify` for each `level` and `area`, with its `date` and `name`.

    It is that of `result.latest_date`, unless only a later period, which is still being reported, has an alarm.
    """
    table = classify(result, thresholds).reset_index("date")
    recent_rows = table[table["date"] >= result.latest_date].sort_values("alarm", ascending=False, kind="stable")
    latest_rows = recent_rows[~recent_rows.index.duplicated()].reindex(result.series.index)
    return latest_rows.assign(name=result.series["name"])


def adjust_p_values(p_values: FloatArray) -> FloatArray:
    """Return the Benjamini-Hochberg q-values of each row of `p_values`. NaN is not a test, and stays NaN."""
    order = np.argsort(p_values, axis=1)
    test_counts = (~np.isnan(p_values)).sum(axis=1, keepdims=True)
    scaled_values = np.take_along_axis(p_values, order, axis=1) * test_counts / np.arange(1, p_values.shape[1] + 1)
    q_values = np.empty(p_values.shape)
    np.put_along_axis(q_values, order, np.fmin.accumulate(scaled_values[:, ::-1], axis=1)[:, ::-1], axis=1)
    return q_values


def _compute_fixed_limits(result: Fit, thresholds: Thresholds) -> FloatArray:
    """Return the count from which each series has an alarm. It is infinite without a fixed threshold."""
    limits = np.full(len(result.series), thresholds.fixed_threshold or np.inf, float)
    if thresholds.fixed_rate is None:
        return limits
    populations = result.series["population"].where(result.series["population"] > 0)
    if populations.isna().all():
        raise InputError("fixed_rate needs populations. Add them under [[areas]], or use fixed_threshold.")
    return np.asarray(np.fmin(limits, thresholds.fixed_rate * populations.to_numpy() / RATE_DENOMINATOR))
