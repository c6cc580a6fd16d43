"""The weeks of the shared view: shared counts, with the estimates, trends and classes of the full data."""

import numpy as np

from epicarta.models.common.kernels import FloatArray
from epicarta.models.disclosure import ROUND_TO, SUPPRESSED, Disclosure, mask_suppressed
from epicarta.models.nowcast import compute_trend_signs
from epicarta.models.nowcast.redaction import round_interval
from epicarta.models.overview.aggregation import shift_weeks
from epicarta.models.overview.weeks import Estimates, SharedWeeklySeries, WeeklySeries
from epicarta.models.rt.classes import MIN_SHARED_RT_CASES


def build_shared_weeks(
    counts: FloatArray,
    calendar_weeks: WeeklySeries,
    analyst_weeks: WeeklySeries,
    disclosure: Disclosure,
    period_days: int,
) -> SharedWeeklySeries:
    """Return the shared `counts`, shape (weeks, series), under the rules of `disclosure`. A week has `period_days`.

    `calendar_weeks` are the exact form of `counts`. The trends and classes of the last week are those of
    `analyst_weeks`, whose last week ends up to 6 days later.
    """
    is_shown = counts > 0
    pending = slice(calendar_weeks.first_pending_index, None)
    exact_estimates = calendar_weeks.estimates
    expected, lower, upper = round_interval(
        counts[pending],
        calendar_weeks.reported[pending],
        exact_estimates.expected,
        exact_estimates.lower,
        exact_estimates.upper,
        disclosure=disclosure,
    )
    has_gap = calendar_weeks.is_lower_bound | (shift_weeks(calendar_weeks.is_lower_bound) > 0)
    growth = analyst_weeks.summarize_growth(len(analyst_weeks.reported) - 1, period_days)
    return SharedWeeklySeries(
        reported=mask_suppressed(counts),
        suppression_limits=_compute_suppression_limits(counts, calendar_weeks, disclosure),
        is_lower_bound=calendar_weeks.is_lower_bound,
        previous_offsets=np.where(is_shown & has_gap, np.nan, 0.0),
        trends=np.where(is_shown, _select_trends(counts, calendar_weeks, analyst_weeks, disclosure), np.nan),
        estimates=Estimates(expected, lower, upper, np.full(expected.shape, np.nan)),
        rt=None,
        latest_classes={
            "growth_class": np.where(is_shown[-2:].all(axis=0), growth["growth_class"], np.array(None)),
            "rt_class": np.where(counts[-1] >= MIN_SHARED_RT_CASES, growth["rt_class"], np.array(None)),
        },
    )


def _compute_suppression_limits(counts: FloatArray, exact_weeks: WeeklySeries, disclosure: Disclosure) -> FloatArray:
    """Return the limit of each of `counts` that `disclosure` or the source suppresses, and NaN for the others."""
    source_limits = np.ceil(exact_weeks.suppression_limits / ROUND_TO) * ROUND_TO
    source_limits[exact_weeks.suppression_limits <= disclosure.min_count] = disclosure.min_count
    return np.select([counts == SUPPRESSED, np.isnan(counts)], [disclosure.min_count, source_limits], np.nan)


def _select_trends(
    counts: FloatArray, calendar_weeks: WeeklySeries, analyst_weeks: WeeklySeries, disclosure: Disclosure
) -> FloatArray:
    """Return the exact trends. In an earlier week, one that may depend on a suppressed previous count is NaN."""
    lowest_counts = (counts - (ROUND_TO - 1)).clip(0)
    is_certain_rise = compute_trend_signs(lowest_counts, np.full(counts.shape, disclosure.min_count - 1)) > 0
    is_withheld = (shift_weeks(counts) == SUPPRESSED) & ~is_certain_rise
    trends = np.where(is_withheld, np.nan, calendar_weeks.trends)
    trends[-1] = analyst_weeks.trends[-1]
    return trends
