"""The activity, risk index and curve parameters of every cluster, where recent periods may be incomplete."""

import numpy as np

from epicarta.models.common.kernels import FloatArray, IntArray
from epicarta.models.hotspots.completion import CompletedCounts
from epicarta.models.hotspots.growth import MAX_PLATEAU_RATIO, evaluate_logistic, fit_logistic_curves
from epicarta.models.hotspots.risk import MIN_RISK_CASE_COUNT, compute_risk_index
from epicarta.models.nowcast import compute_trend_signs


def compute_curve_metrics(
    counts: CompletedCounts, end_indices: IntArray, usable_lengths: IntArray, recent_cases: FloatArray
) -> dict[str, np.ndarray]:
    """Return `activity`, `risk_index` and the curve's parameters by column name, each (end indices, clusters).

    The curve for each of `end_indices` is fitted to the first `usable_lengths` periods of the completed `counts`.
    A second curve, fitted to all periods as reported, corrects two results:

    - Estimated cases cannot raise the risk index of a cluster with under `MIN_RISK_CASE_COUNT` `recent_cases`, which
      are the reported cases of the last 14 days.
    - A surge that the excluded periods already show raises the risk index, and makes the plateau unknown.
    """
    reported = counts.reported.to_numpy()
    cumulative = (np.nan_to_num(counts.expected) + counts.interpolated).cumsum(axis=0)
    # Truncate each series at its last report: otherwise an area that stopped reporting would appear to plateau.
    period_numbers = np.arange(1, len(reported) + 1)[:, None]
    last_report_lengths = np.pad(
        np.maximum.accumulate(np.where(np.isnan(reported), 0, period_numbers)), ((1, 0), (0, 0))
    )
    metrics = _fit_curves(cumulative, last_report_lengths[usable_lengths], counts.period_days)

    reported_cumulative = (np.nan_to_num(reported) + counts.interpolated).cumsum(axis=0)
    has_estimates = cumulative[end_indices] > reported_cumulative[end_indices] + 1e-6
    has_few_reports = has_estimates & (recent_cases > 0) & (recent_cases < MIN_RISK_CASE_COUNT)
    is_surging = _detect_surges(reported_cumulative, end_indices, usable_lengths, metrics, counts.period_days)
    if not (has_few_reports | is_surging).any():
        return metrics
    reported_lengths = last_report_lengths[end_indices + 1] * (has_few_reports | is_surging)
    reported_risk = _fit_curves(reported_cumulative, reported_lengths, counts.period_days)["risk_index"]
    risk_index = metrics["risk_index"]
    corrected_risks = [np.minimum(risk_index, reported_risk), np.fmax(risk_index, reported_risk)]
    return metrics | {
        "activity": np.where(is_surging, np.nan, metrics["activity"]),
        "risk_index": np.select([has_few_reports, is_surging], corrected_risks, risk_index),
        "plateau_known": metrics["plateau_known"] & ~is_surging,
    }


def _fit_curves(cumulative: FloatArray, lengths: IntArray, period_days: int) -> dict[str, np.ndarray]:
    """Return the metrics of a curve through the first `lengths` (dates, clusters) values of `cumulative`."""
    curves = fit_logistic_curves(cumulative, lengths)
    observed = np.take_along_axis(cumulative, lengths - 1, axis=0)
    fitted = evaluate_logistic(lengths.astype(np.float64) - 1, curves.plateau, curves.rate, curves.midpoint)
    is_past_inflection = curves.midpoint < lengths - 1
    is_plateau_below_bound = curves.plateau < MAX_PLATEAU_RATIO * observed * 0.999
    return {
        "activity": observed / curves.plateau,
        "risk_index": compute_risk_index(observed, fitted),
        "plateau": curves.plateau,
        "plateau_known": is_past_inflection & is_plateau_below_bound,
        "growth_per_day": curves.rate / period_days,
        "midpoint_day": curves.midpoint * period_days,
        "r_squared": curves.r_squared,
    }


def _detect_surges(
    cumulative: FloatArray,
    end_indices: IntArray,
    usable_lengths: IntArray,
    metrics: dict[str, np.ndarray],
    period_days: int,
) -> np.ndarray:
    """Return whether the periods after `usable_lengths` and up to `end_indices` refute each curve of `metrics`.

    They do if their increase of `cumulative` significantly exceeds both the curve's and that of as many periods before.
    """
    totals = np.pad(cumulative, ((1, 0), (0, 0)))
    previous_lengths = (2 * usable_lengths - end_indices - 1).clip(0)
    excluded_cases = totals[end_indices + 1] - totals[usable_lengths]
    previous_cases = totals[usable_lengths] - totals[previous_lengths]
    days = np.stack([usable_lengths - 1.0, end_indices])[:, :, None] * period_days
    fitted_start, fitted_end = evaluate_logistic(
        days, metrics["plateau"], metrics["growth_per_day"], metrics["midpoint_day"]
    )
    return np.asarray(compute_trend_signs(excluded_cases, np.fmax(previous_cases, fitted_end - fitted_start)) > 0)
