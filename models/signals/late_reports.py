"""The incomplete periods that the scan uses, and its allowance for locations that report faster than others."""

import numpy as np
from scipy.special import pdtr

from epicarta.data.dataset import Dataset
from epicarta.models.common.kernels import FloatArray
from epicarta.models.nowcast import Nowcast
from epicarta.models.signals.locations import Locations

LATE_AREA_P_VALUE = 0.001


def count_scanned_periods(dataset: Dataset, nowcast: Nowcast | None) -> int:
    """Return the number of periods of `dataset` up to the last one that the scan uses.

    That is the last one with a case count, and with a usable `nowcast`. Without a nowcast, the periods that the
    dataset key `incomplete_days` declares are left out.
    """
    period_count = len(dataset.cases.dates)
    if nowcast:
        period_count = nowcast.usable_period_count
    elif dataset.spec.incomplete_days is not None:
        period_count = dataset.complete_period_count
    return trim_unknown_periods(dataset, period_count)


def trim_unknown_periods(dataset: Dataset, period_count: int) -> int:
    """Return `period_count` without the periods at its end whose count is unknown in all of `dataset`."""
    return int(np.flatnonzero(dataset.cases.curve().iloc[:period_count].notna()).max(initial=-1)) + 1


def compute_reporting_factors(
    dataset: Dataset, nowcast: Nowcast | None, locations: Locations, study_periods: slice
) -> FloatArray:
    """Return by how much fast reporting may multiply the share of each of `locations` in each of `study_periods`.

    The shape is that of `locations.counts`, and each factor is at least 1. With a `nowcast`, it is the completeness of
    the location's area over that of all areas. Without one, it is estimated from the incomplete periods of `dataset`.
    """
    factors = np.ones(locations.counts.shape)
    complete_count = dataset.complete_period_count - study_periods.start
    if nowcast:
        area_completeness = nowcast.area_completeness.iloc[study_periods]
        area_factors = area_completeness.div(nowcast.completeness.iloc[study_periods].clip(lower=1e-9), axis="index")
        ranked_pairs = locations.area_totals.sort_values(ascending=False, kind="stable").index
        modal_pairs = ranked_pairs[~ranked_pairs.get_level_values(0).duplicated()]
        modal_areas = modal_pairs.get_level_values(1).astype("str")
        factors[:, modal_pairs.get_level_values(0)] = area_factors[modal_areas].to_numpy()
    elif 0 < complete_count < len(factors):
        counts = np.nan_to_num(dataset.cases.counts().iloc[study_periods].to_numpy())
        levels = counts[:complete_count][-dataset.period.periods_per_analysis_period :].mean(axis=0)
        factors[complete_count:] = _estimate_prompt_area_factors(counts[complete_count:], levels)[:, None]
    return factors.clip(1)


def _estimate_prompt_area_factors(counts: FloatArray, levels: FloatArray) -> FloatArray:
    """Return the apparent completeness of the prompt areas over that of all, in each incomplete period of `counts`.

    `counts` has shape (periods, areas), and the apparent completeness is relative to `levels`, the mean counts of the
    last complete week, and at most 1. An area is late if any trailing window is significantly below the prompt areas.
    """
    has_level = levels > 0
    if not has_level.any():
        return np.ones(len(counts))
    counts = counts[:, has_level]
    levels = levels[has_level]
    trailing_counts = counts[::-1].cumsum(axis=0)
    is_prompt = np.ones(len(levels), bool)
    while True:
        completeness = (counts[:, is_prompt].sum(axis=1) / levels[is_prompt].sum()).clip(max=1)
        p_values = pdtr(trailing_counts, np.outer(completeness[::-1].cumsum(), levels)).min(axis=0)
        is_still_prompt = is_prompt & (p_values > LATE_AREA_P_VALUE)
        if is_still_prompt.sum() in (0, is_prompt.sum()):
            return np.asarray(completeness / (counts.sum(axis=1) / levels.sum()).clip(1e-9))
        is_prompt = is_still_prompt
