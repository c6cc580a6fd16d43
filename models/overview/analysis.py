"""`fit` aggregates the cases by week and area, fast enough to need no job. `classify` evaluates one week."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import gammaincinv

from epicarta.data.dataset import Dataset
from epicarta.data.errors import InputError
from epicarta.data.period import Period
from epicarta.models import aberrations
from epicarta.models.common.kernels import FloatArray
from epicarta.models.common.progress import ProgressCallback, ignore_progress
from epicarta.models.common.rates import RATE_DENOMINATOR, Outcome
from epicarta.models.overview.aggregation import WeekAggregator
from epicarta.models.overview.deaths import compute_weekly_deaths
from epicarta.models.overview.grid import aggregate_to_grid
from epicarta.models.overview.settings import Settings
from epicarta.models.overview.weeks import WeeklySeries
from epicarta.models.rt import SerialInterval
from epicarta.models.rt.series import CaseSeries


@dataclass(frozen=True, eq=False)
class BaseFit:
    """The fields of both `Fit` and `SharedFit`. A week is labelled with the date of its last period."""

    as_of: date
    data_period: Period
    curve_period: Period
    unit: str
    suppression_limit: int  # counts below this are suppressed; 0 outside the shared view
    serial_interval: SerialInterval | None  # None also for periods longer than a week
    areas: pd.DataFrame  # `name`, `group`, `population`, `lat`, `lon`; also `cell_km` if the areas are grid cells
    area_weeks: WeeklySeries
    total_weeks: WeeklySeries  # one series, which includes the unlocated cases
    weekly_totals: pd.DataFrame  # by week: reported `cases`, `deaths`, `are_deaths_incomplete`, `suppressed_areas`
    trend_date: date | None  # the end of the 7 days that the last week's trends are of, if it is after that week
    curve: pd.Series  # like the counts of `weekly_totals`, it can be `SUPPRESSED` in the shared view
    curve_estimates: pd.DataFrame  # `estimated`, `lower` and `upper`, for the periods that still receive reports
    incomplete_period_count: int  # at the end of `curve`, without an estimate
    incomplete_days: int  # after the last week, without an estimate. The shared `curve` omits them
    days_without_case: int | None  # up to `as_of`. None in the shared view, and if some of those days are unknown
    season: aberrations.Fit | aberrations.SharedFit  # the seasonal baseline of the last week

    @property
    def period(self) -> Period:
        """The period of the counts: a week, a fortnight or a month."""
        return self.data_period.analysis_period

    @property
    def weekly_counts(self) -> pd.DataFrame:
        """The reported counts, weeks by areas."""
        return pd.DataFrame(self.area_weeks.reported, self.weekly_totals.index, self.areas.index, copy=False)

    @cached_property
    def season_verdicts(self) -> pd.DataFrame:
        """The result of `aberrations.get_verdicts` for `season`."""
        return aberrations.get_verdicts(self.season)

    def is_latest(self, week_index: int) -> bool:
        """Return whether `week_index`, which may be negative, is that of the last week."""
        return week_index in (-1, len(self.weekly_totals) - 1)


@dataclass(frozen=True, eq=False)
class Fit(BaseFit):
    """Weekly counts by area, and the epidemic curve."""

    settings: Settings
    season: aberrations.Fit


def fit(dataset: Dataset, settings: Settings | None = None, progress: ProgressCallback = ignore_progress) -> Fit:
    """Return the weeks of `dataset` up to the last one that is complete or has a nowcast, as of `settings.as_of`.

    `progress` is not called. Raise `InputError` if there is no such week.
    """
    settings = settings or Settings()
    selection = dataset.select(settings.as_of)
    dataset = aggregate_to_grid(selection)
    period = dataset.period
    week_length = period.periods_per_analysis_period
    series = CaseSeries.from_dataset(dataset)
    if series.usable_period_count < week_length:
        raise InputError(f"The overview needs one complete {period.analysis_period.noun} of data.")
    serial_interval = settings.find_serial_interval(dataset.spec) if period.analysis_period is Period.WEEK else None
    aggregator = WeekAggregator(series, series.usable_period_count, serial_interval)
    week_ends = aggregator.week_ends
    incomplete_period_count = series.reported_period_count - series.usable_period_count
    curve = dataset.cases.curve().iloc[aggregator.end_indices[0] + 1 - week_length : series.reported_period_count]
    weekly_totals = pd.DataFrame({"cases": aggregator.total.reported[:, 0]}, week_ends)
    weekly_totals = weekly_totals.join(compute_weekly_deaths(selection, week_ends))
    areas = pd.DataFrame(dataset.areas.filter(["group", "lat", "lon", "cell_km"]))
    return Fit(
        as_of=dataset.known_through if series.nowcast else curve.index[-1].date(),
        data_period=period,
        curve_period=period,
        unit=series.rates.format_unit(Outcome.CASES),
        suppression_limit=0,
        serial_interval=serial_interval,
        areas=areas.assign(name=dataset.area_names, population=series.rates.population).rename_axis("area"),
        area_weeks=aggregator.areas,
        total_weeks=aggregator.total,
        weekly_totals=weekly_totals.assign(suppressed_areas=aggregator.count_suppressed_areas()),
        trend_date=None,
        curve=curve,
        curve_estimates=aggregator.estimate_curve(),
        incomplete_period_count=incomplete_period_count,
        incomplete_days=incomplete_period_count * period.days,
        days_without_case=_count_days_without_case(series),
        season=aberrations.fit_latest(selection, series if dataset is selection else None),
        settings=settings,
    )


def classify(result: BaseFit, week_index: int = -1) -> pd.DataFrame:
    """Return one row per area for the week at `week_index` of `result.weekly_counts`.

    The columns are `name`, the reported `cases`, `before` (the previous week's), the `rate` of the estimate, its 95%
    limits `lower` and `upper`, and the others of `WeeklySeries.get_week`. The limits are the exact Poisson ones,
    widened in quadrature by those of the nowcast.
    """
    week = result.area_weeks.get_week(week_index % len(result.weekly_totals))
    estimate = week["estimated_cases"]
    poisson_lower, poisson_upper = _compute_poisson_limits(estimate)
    lower = estimate - np.hypot(estimate - poisson_lower, estimate - week["estimated_lower"])
    upper = estimate + np.hypot(poisson_upper - estimate, week["estimated_upper"] - estimate)
    exposure = result.areas["population"].to_numpy() / RATE_DENOMINATOR
    columns = {
        "name": result.areas["name"],
        "cases": week["cases"],
        "before": week["before"],
        "rate": estimate / exposure,
        "lower": lower.clip(0) / exposure,
        "upper": upper / exposure,
    }
    return pd.DataFrame(columns | week, result.areas.index)


def estimate_area_growth(result: BaseFit, week_index: int = -1) -> pd.DataFrame:
    """Return the growth rate, doubling time and Rt of each area of `result`, in the week at `week_index`."""
    week_index %= len(result.weekly_totals)
    return pd.DataFrame(result.area_weeks.summarize_growth(week_index, result.period.days), result.areas.index)


def summarize_total(result: BaseFit, week_index: int = -1) -> dict[str, Any]:
    """Return the counts, growth rate and Rt of all cases of `result`, in the week at `week_index`."""
    week_index %= len(result.weekly_totals)
    weeks = result.total_weeks
    columns = weeks.get_week(week_index) | weeks.summarize_growth(week_index, result.period.days)
    return {name: values.item() for name, values in columns.items()}


def _compute_poisson_limits(counts: FloatArray) -> tuple[FloatArray, FloatArray]:
    distinct_counts, indices = np.unique(counts, return_inverse=True)
    lower = np.where(distinct_counts == 0, 0, gammaincinv(distinct_counts, 0.025))
    return lower[indices], gammaincinv(distinct_counts + 1, 0.975)[indices]


def _count_days_without_case(series: CaseSeries) -> int | None:
    """Return the days since the last period with a case, or None if there is none or a later count is unknown."""
    curve = series.rates.events.curve().to_numpy()
    last_index = np.flatnonzero(curve != 0).max(initial=-1)
    if last_index < 0 or np.isnan(curve[last_index]):
        return None
    return int(len(curve) - 1 - last_index) * series.period_days
