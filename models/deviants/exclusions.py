"""The rules that exclude an area from the comparison in a study window."""

from enum import StrEnum

import numpy as np
import pandas as pd

from epicarta.data.errors import InputError, format_list
from epicarta.data.validation.anomalies import find_backlogs, find_silent_areas
from epicarta.models.deviants.peers import MIN_GROUP_SIZE
from epicarta.models.deviants.settings import Measure, Penalty, Settings, Study
from epicarta.models.deviants.window import Window

# A reporting gap can be mistaken for a fall if it omits this many cases, and this share of the reported ones.
MIN_GAP_CASES = 10
MIN_GAP_SHARE = 0.25
SILENT_WEEK_EXPECTED_CASES = 3  # from this expectation, a week of zeros cannot be distinguished from no reports
# A spike is a count above SPIKE_FACTOR * expected + SPIKE_MARGIN_CASES.
SPIKE_FACTOR = 2.5
SPIKE_MARGIN_CASES = 20
MIN_SURPLUS_AREAS = 6  # without a penalty, a group needs this many more areas than predictors


class ExclusionReason(StrEnum):
    """The values of the column `reason`, which is empty for a compared area. The first that applies is reported."""

    MISSING_COVARIATES = "missing covariates"
    MISSING_COUNTS = "missing counts"
    STOPPED_REPORTING = "stopped reporting"
    BACKLOG = "reported a backlog"
    BELOW_START_THRESHOLD = "never reached the start threshold"
    TOO_FEW_CASES = "too few cases"
    REPORTING_GAP = "a gap in its latest reports"
    PRIOR_SPIKE = "a spike before the window"
    TOO_FEW_PEERS = "too few peers for the predictors"
    WITHHELD = "too little data"  # replaces every other reason in the shared view


ReasonMasks = dict[ExclusionReason, np.ndarray]  # whether each reason applies to each area


def find_artifacts(window: Window) -> ReasonMasks:
    """Return the areas with a reporting artifact that can be mistaken for a fall in `window`.

    The inhibition measure ranks such areas, but they are never deviants.
    """
    return {
        ExclusionReason.REPORTING_GAP: _find_reporting_gaps(window),
        ExclusionReason.PRIOR_SPIKE: _find_prior_spikes(window),
    }


def find_exclusion_reasons(
    window: Window, artifacts: ReasonMasks, groups: pd.Series, predictor_count: int, settings: Settings
) -> np.ndarray:
    """Return each area's `ExclusionReason` value in `window`, or an empty string if it can be compared.

    `artifacts` is the result of `find_artifacts`, and `groups` has each area's peer group or NaN. Raise `InputError` if
    too few areas remain, or if most are in groups too small for `predictor_count` predictors under `settings`.
    """
    masks = {ExclusionReason.MISSING_COVARIATES: groups.isna().to_numpy()} | _find_unusable_counts(window, settings)
    if settings.measure is Measure.CHANGE:
        masks |= artifacts
    reasons = np.select(list(masks.values()), [reason.value for reason in masks], "").astype(object)
    is_eligible = reasons == ""
    group_sizes = groups[is_eligible].value_counts()
    if group_sizes.sum() < MIN_GROUP_SIZE:
        area_counts = pd.Series(reasons[~is_eligible]).value_counts()
        summary = format_list(f"{reason} ({area_count:,})" for reason, area_count in area_counts.items())
        raise InputError(
            f"Too few areas can be compared in this window. Excluded: {summary}. Choose a window with more cases."
        )
    is_in_small_group = groups.isin(_find_small_groups(group_sizes, predictor_count, settings))
    return np.where(is_eligible & is_in_small_group, ExclusionReason.TOO_FEW_PEERS.value, reasons)


def _find_small_groups(group_sizes: pd.Series, predictor_count: int, settings: Settings) -> pd.Index:
    """Return the groups that are too small for a regression.

    Raise `InputError` if they hold most areas, and either `settings` are the cause or no other group remains.
    """
    min_size = MIN_GROUP_SIZE
    if settings.penalty is Penalty.NONE:
        min_size = max(MIN_GROUP_SIZE, predictor_count + MIN_SURPLUS_AREAS)
    small_sizes = group_sizes[group_sizes < min_size].sort_index()
    has_most_areas = small_sizes.sum() > group_sizes.sum() / 2
    is_caused_by_settings = settings.peer_groups is not None or min_size > MIN_GROUP_SIZE
    if has_most_areas and (is_caused_by_settings or len(small_sizes) == len(group_sizes)):
        summary = format_list(f"group {group:.0f} has {size}" for group, size in small_sizes.items())
        raise InputError(
            f"The peer groups are too small for their {predictor_count} predictors: each needs {min_size} areas with "
            f"enough cases, and {summary}. Use fewer groups, a window with more cases, or the ridge penalty."
        )
    return small_sizes.index


def _find_unusable_counts(window: Window, study: Study) -> ReasonMasks:
    """Return the areas whose counts are missing, delayed or too small for `study`."""
    counts = window.counts
    periods_per_week = window.periods_per_week
    context_start = max(window.start_index - 5 * periods_per_week, 0)
    context_counts = counts.iloc[context_start : window.stop_index + 2 * periods_per_week]
    first_date = counts.index[window.start_index - 2 * periods_per_week]
    last_date = counts.index[window.stop_index - 1]

    backlogs = find_backlogs(context_counts, window.period.days)
    backlog_areas = backlogs.loc[backlogs["date"].between(first_date, last_date), "area"]
    silence_dates = find_silent_areas(context_counts, window.period.days)
    is_silent = counts.columns.isin(silence_dates.index[silence_dates <= last_date])
    expected_cases = _compute_overall_ratio(window) * window.baseline_cases
    has_silent_week = (window.final_cases == 0) & (expected_cases >= SILENT_WEEK_EXPECTED_CASES)
    prior_maxima = np.fmax.reduce(counts.to_numpy()[: window.start_index - periods_per_week + 1], axis=0)
    has_reached_threshold = prior_maxima >= study.min_cases
    if study.measure is Measure.CHANGE:
        has_too_few_cases = window.baseline_cases < 2 * study.min_cases
    else:
        has_too_few_cases = np.isnan(window.inhibition)
    return {
        ExclusionReason.MISSING_COUNTS: np.isnan(window.weekly_sums[periods_per_week:]).any(axis=0),
        ExclusionReason.STOPPED_REPORTING: is_silent | has_silent_week,
        ExclusionReason.BACKLOG: counts.columns.isin(backlog_areas),
        ExclusionReason.BELOW_START_THRESHOLD: ~has_reached_threshold,
        ExclusionReason.TOO_FEW_CASES: has_too_few_cases,
    }


def _compute_overall_ratio(window: Window) -> float:
    """Return the ratio of the final week to the baseline week, summed over all areas."""
    return float(np.nansum(window.final_cases) / max(np.nansum(window.baseline_cases), 1))


def _find_prior_spikes(window: Window) -> np.ndarray:
    """Return whether a count in the two weeks before `window` far exceeds the area's median share of all cases.

    The share is the larger of the median on that weekday and the median on all days.
    """
    week_count = min(window.start_index // window.periods_per_week, 3)
    counts = window.get_counts_by_weekday(window.start_index, week_count)
    other_area_counts = counts.sum(axis=2, keepdims=True) - counts + 1
    shares = counts / other_area_counts
    expected = other_area_counts * np.maximum(np.median(shares, axis=0), np.median(shares, axis=(0, 1)))
    is_spike = counts > SPIKE_FACTOR * expected + SPIKE_MARGIN_CASES
    return np.asarray(is_spike[-2:].any(axis=(0, 1)))


def _find_reporting_gaps(window: Window) -> np.ndarray:
    """Return whether the final week has zeros on weekdays that had many cases in the baseline week."""
    periods_per_week = window.periods_per_week
    baseline_counts = window.get_counts(window.start_index - periods_per_week, window.start_index)
    weekday_offset = (window.start_index - window.stop_index) % periods_per_week
    is_zero = window.get_counts(window.stop_index - periods_per_week, window.stop_index) == 0
    gap_baseline_cases = (np.roll(baseline_counts, weekday_offset, axis=0) * is_zero).sum(axis=0)
    overall_ratio = _compute_overall_ratio(window)
    ratios_outside_gap = window.final_cases / np.maximum(window.baseline_cases - gap_baseline_cases, 1)
    unreported_cases = gap_baseline_cases * np.minimum(ratios_outside_gap, overall_ratio)
    is_large_gap = unreported_cases >= np.maximum(MIN_GAP_CASES, MIN_GAP_SHARE * window.final_cases)
    return np.asarray(is_large_gap & (window.final_cases < overall_ratio * window.baseline_cases))
