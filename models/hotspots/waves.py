"""Segmentation of the epidemic curve into waves, and selection of the current wave and the calibration wave."""

from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
import pandas as pd

from epicarta.data.errors import InputError
from epicarta.models.hotspots.settings import Settings

DECLINE_FRACTION = 2 / 3  # of the peak: a wave can end only after falling below this level
RESURGENCE_RATIO = 2.0  # to the trough: a significant rise above this level or the previous peak starts a new wave
TAIL_FRACTION = 0.01  # of the peak: the calibration wave is truncated when it falls below this level
MIN_CALIBRATION_CASE_COUNT = 1000


class Wave(NamedTuple):
    """A date range that includes both ends."""

    start: date
    end: date

    def contains_dates(self, dates: pd.Index) -> np.ndarray:
        """Return a boolean mask of the `dates` that lie in this wave."""
        return np.asarray((dates >= pd.Timestamp(self.start)) & (dates <= pd.Timestamp(self.end)))


def detect_waves(curve: pd.Series) -> list[Wave]:
    """Split the incident cases `curve` at the Monday of each trough, and return the waves in date order.

    The last wave ends on the last date of `curve`, whether or not it has finished.
    """
    smoothed = _smooth_weekly_cases(curve)
    levels = smoothed.to_numpy()
    start_dates = [curve.index[0].date()]
    peak_index = trough_index = 0
    for week_index, level in enumerate(levels):
        peak = levels[peak_index]
        trough = levels[trough_index]
        has_declined = trough < DECLINE_FRACTION * peak and _exceeds_poisson_noise(trough, peak)
        if has_declined and level > min(RESURGENCE_RATIO * trough, peak) and _exceeds_poisson_noise(trough, level):
            start_dates.append(smoothed.index[trough_index].date() - timedelta(days=6))
            peak_index = trough_index = week_index
        elif level > peak:
            peak_index = trough_index = week_index
        elif level <= trough:
            trough_index = week_index
    end_dates = [start - timedelta(days=1) for start in start_dates[1:]] + [curve.index[-1].date()]
    return list(map(Wave, start_dates, end_dates))


def select_waves(curve: pd.Series, incomplete_period_count: int, settings: Settings) -> tuple[Wave, Wave | None]:
    """Return the current wave, which ends on the last date of `curve`, and the calibration wave if there is one.

    Dates in `settings` override the detected ones. Detection ignores the last `incomplete_period_count` periods.
    Raise `InputError` if the dates are inconsistent with each other or with `curve`.
    """
    first_date = curve.index[0].date()
    last_date = curve.index[-1].date()
    start = settings.start
    if not start:
        complete_curve = curve.iloc[: max(len(curve) - incomplete_period_count, 1)]
        start = detect_waves(complete_curve)[-1].start
        if settings.calibration_end:
            start = max(start, settings.calibration_end + timedelta(days=1))
    start = max(start, first_date)
    if start > last_date:
        raise InputError(f"The wave would start on {start}, after the as-of date, {last_date}. Set an earlier start.")
    return Wave(start, last_date), _select_calibration_wave(curve, start, settings)


def sum_complete_weeks(curve: pd.Series) -> pd.Series:
    """Return the weekly totals of `curve`. Partial weeks at either end are dropped: they resemble a decline.

    For the same reason, a week with fewer known periods than the median week is NaN.
    """
    weeks = curve.resample("W-SUN")
    is_whole_week = weeks.size() == weeks.size().max()
    known_period_counts = weeks.count()[is_whole_week]
    return weeks.sum(min_count=1)[is_whole_week].where(known_period_counts >= known_period_counts.median())


def _select_calibration_wave(curve: pd.Series, current_start: date, settings: Settings) -> Wave | None:
    end = settings.calibration_end or current_start - timedelta(days=1)
    if end >= current_start:
        raise InputError(
            f"The calibration wave ends on {end}, but must end before the current wave starts on {current_start}. "
            "Set an earlier calibration end."
        )
    earlier_curve = curve[: pd.Timestamp(end)]
    if not settings.has_calibration_dates:
        return None if earlier_curve.empty else _find_latest_large_wave(earlier_curve)
    first_date = curve.index[0].date()
    if earlier_curve.empty or (settings.calibration_start or first_date) > end:
        raise InputError(
            f"The calibration wave must lie between {first_date} and {current_start}. Change its start or end."
        )
    return Wave(settings.calibration_start or detect_waves(earlier_curve)[-1].start, end)


def _find_latest_large_wave(curve: pd.Series) -> Wave | None:
    """Return the latest finished wave with `MIN_CALIBRATION_CASE_COUNT` cases and a tenth of the largest wave's."""
    wave_curves = {wave: curve[wave.contains_dates(curve.index)] for wave in detect_waves(curve)}
    largest_case_count = max(cases.sum() for cases in wave_curves.values())
    min_case_count = max(MIN_CALIBRATION_CASE_COUNT, largest_case_count / 10)
    for wave, cases in reversed(wave_curves.items()):
        levels = _smooth_weekly_cases(cases)
        if cases.sum() >= min_case_count and len(levels) and levels.iloc[-1] < DECLINE_FRACTION * levels.max():
            # Exclude the sporadic cases after a season, which can continue for years.
            tail_weeks = levels.index[(levels < TAIL_FRACTION * levels.max()) & (levels.index > levels.idxmax())]
            return Wave(wave.start, min(tail_weeks[0].date(), wave.end)) if len(tail_weeks) else wave
    return None


def _smooth_weekly_cases(curve: pd.Series) -> pd.Series:
    """Return weekly totals after a running median, which removes backlogs and holidays, and a running mean."""
    medians = sum_complete_weeks(curve).dropna().rolling(3, min_periods=1, center=True).median()
    return medians.rolling(3, min_periods=1, center=True).mean()


def _exceeds_poisson_noise(low: float, high: float) -> bool:
    """Return whether `high` exceeds `low` by four SDs on the square-root scale, where the Poisson SD is 0.5."""
    return bool(np.sqrt(high + 1) - np.sqrt(low + 1) > 2)
