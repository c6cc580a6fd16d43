"""`fit` gives each recent period of the whole dataset, its groups and its areas a baseline and a MEM level."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.data.period import Period
from epicarta.models.aberrations import mem
from epicarta.models.aberrations.baseline import Baseline, get_lagged_counts
from epicarta.models.aberrations.counts import PeriodCounts, build_period_counts
from epicarta.models.aberrations.ears import fit_ears
from epicarta.models.aberrations.farrington import fit_farrington
from epicarta.models.aberrations.seasons import SeasonCalendar
from epicarta.models.aberrations.settings import MIN_FARRINGTON_YEARS, Method, Settings
from epicarta.models.common.kernels import FloatArray
from epicarta.models.common.progress import ProgressCallback, ignore_progress
from epicarta.models.nowcast import TOTAL_KEY, NowcastLevel
from epicarta.models.rt.series import CaseSeries

AUTO_FARRINGTON_YEARS = 3
MIN_RECENT_CASES = 5  # within `RECENT_DAYS`, for an alarm
RECENT_DAYS = 28
MIN_EARLY_EPIDEMIC_SEASONS = 5


@dataclass(frozen=True, eq=False)
class BaseFit:
    """The fields of both `Fit` and `SharedFit`. A week of daily data is dated by its last day."""

    as_of: date
    data_period: Period
    latest_date: pd.Timestamp  # of the last period that is complete or has a nowcast
    latest_number: int  # its week, fortnight or month number
    season_start: int  # the number of a season's first period
    seasons: pd.DataFrame  # the whole dataset's counts: period numbers in season order by seasons, oldest first

    @property
    def period(self) -> Period:
        """The period of the counts: a week, a fortnight or a month."""
        return self.data_period.analysis_period


@dataclass(frozen=True, eq=False)
class Fit(BaseFit):
    """The baselines before any threshold is applied."""

    settings: Settings
    rolling_totals: pd.DataFrame  # `reported` and `estimated` of the whole, in the period that ends on each date
    series: pd.DataFrame  # by `level` and `area`: `name`, `population`, and this season's MEM thresholds
    # By `date`, `level` and `area`, with every series on every date: `cases`, `estimated_cases`, `expected`, `upper`,
    # `p_value`, `exceeds_baseline`, `is_early_epidemic`, `method`, `intensity` and `epidemic_threshold`.
    weeks: pd.DataFrame


def fit(dataset: Dataset, settings: Settings | None = None, progress: ProgressCallback = ignore_progress) -> Fit:
    """Return the baselines of the cases of `dataset` as known on `settings.as_of`. `progress` is not called.

    Raise `InputError` if no period is complete or has a nowcast.
    """
    settings = settings or Settings()
    dataset = dataset.select(settings.as_of)
    return _fit_series(dataset, CaseSeries.from_dataset(dataset), settings)


def fit_latest(dataset: Dataset, series: CaseSeries | None = None) -> Fit:
    """Return `fit` of the selection `dataset` for its latest period only. `series` saves nowcasting it again."""
    return _fit_series(dataset, series or CaseSeries.from_dataset(dataset), Settings(periods=1))


def _fit_series(dataset: Dataset, series: CaseSeries, settings: Settings) -> Fit:
    counts = build_period_counts(series)
    data_period = dataset.cases.period
    latest_index = counts.usable_period_count - 1
    start = max(counts.usable_period_count - settings.periods, 0)
    calendar = SeasonCalendar.from_counts(
        pd.Series(counts.history[:, 0], counts.dates), data_period, settings.season_start
    )
    # The reported part of an unknown count is a lower bound, so it can raise an alarm.
    tested_counts = np.where(np.isnan(counts.estimated), counts.reported, counts.estimated)
    columns = _test_counts(counts, tested_counts, start, calendar.period, settings)
    thresholds_by_season = _compute_season_thresholds(counts, calendar, start)
    columns |= _apply_season_thresholds(counts, calendar, thresholds_by_season, start)

    early_limits = columns.pop("early_limit")
    early_limits[(settings.method is not Method.AUTO) | (early_limits <= columns["expected"])] = np.nan
    columns["is_early_epidemic"] = tested_counts[start:] > early_limits
    columns["upper"] = np.fmin(columns["upper"], early_limits)

    row_series = np.tile(np.arange(len(counts.keys)), len(counts.dates) - start)
    keys = counts.keys[row_series]
    index = pd.MultiIndex(
        levels=[counts.dates[start:], *keys.levels],
        codes=[np.arange(len(keys)) // len(counts.keys), *keys.codes],
        names=["date", *keys.names],
    )
    columns = {"cases": counts.reported[start:], "estimated_cases": counts.estimated[start:], **columns}
    weeks = pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index)
    weeks["method"] = pd.Categorical.from_codes(weeks["method"], list(Method))
    weeks["intensity"] = pd.Categorical.from_codes(weeks["intensity"], list(mem.Intensity), ordered=True)
    latest_thresholds = thresholds_by_season[calendar.season_indices[latest_index]].set_axis(counts.keys)
    return Fit(
        as_of=dataset.known_through,
        data_period=data_period,
        latest_date=counts.dates[latest_index],
        latest_number=int(calendar.numbers[latest_index]),
        season_start=calendar.start_number,
        seasons=calendar.align_seasons(counts.estimated[: latest_index + 1, 0]),
        settings=settings,
        rolling_totals=counts.rolling_totals,
        series=_describe_series(dataset, counts.keys).join(latest_thresholds[[*mem.THRESHOLD_NAMES, "season_count"]]),
        weeks=weeks,
    )


def _test_counts(
    counts: PeriodCounts, tested_counts: FloatArray, start: int, period: Period, settings: Settings
) -> dict[str, np.ndarray]:
    """Return the columns of the baselines of the periods from `start`, each as (periods, series)."""
    recent_counts = tested_counts[start:]
    baseline, methods = _fit_baseline(counts.history, recent_counts.round(), period, settings)
    upper = baseline.upper
    if settings.method in (Method.AUTO, Method.FARRINGTON):
        lagged_counts = get_lagged_counts(tested_counts, len(recent_counts), period.count_periods(RECENT_DAYS) - 1)
        previous_sums = np.nansum(lagged_counts[..., 1:], axis=2)
        has_few_cases = previous_sums + recent_counts < MIN_RECENT_CASES
        upper = np.where(has_few_cases, np.maximum(upper, np.ceil(MIN_RECENT_CASES - 1 - previous_sums)), upper)
    exceeds_baseline = recent_counts.round() > upper
    return baseline._replace(upper=upper)._asdict() | {"exceeds_baseline": exceeds_baseline, "method": methods}


def _fit_baseline(
    history: FloatArray, counts: FloatArray, period: Period, settings: Settings
) -> tuple[Baseline, np.ndarray]:
    """Return the baseline of `counts`, and the index in `Method` of the algorithm behind each value, or -1."""
    methods = [Method.FARRINGTON, Method.EARS_C2] if settings.method is Method.AUTO else [settings.method]
    min_years = min(AUTO_FARRINGTON_YEARS, settings.years) if settings.method is Method.AUTO else MIN_FARRINGTON_YEARS
    values = np.full((len(Baseline._fields), *counts.shape), np.nan)
    method_indices = np.full(counts.shape, -1)
    for method in methods:
        if method is Method.FARRINGTON:
            baseline = fit_farrington(history, counts, period, min_years, settings.years)
        else:
            baseline = fit_ears(history, counts, method)
        is_new = (method_indices < 0) & ~np.isnan(baseline.expected)
        values[:, is_new] = np.array(baseline)[:, is_new]
        method_indices[is_new] = list(Method).index(method)
    return Baseline(*values), method_indices


def _compute_season_thresholds(counts: PeriodCounts, calendar: SeasonCalendar, start: int) -> dict[int, pd.DataFrame]:
    """Return the MEM thresholds of each season from period `start` on, from its earlier seasons."""
    values = calendar.stack_seasons(counts.history)[:-1]
    # The data may begin after the first season's onset.
    if calendar.positions[0] > values.shape[2] * mem.MAX_LEADING_GAP_SHARE:
        values[:1] = np.nan
    epidemics = mem.find_epidemics(values, calendar.period)
    return {
        season_index: mem.compute_thresholds(epidemics.select_before(season_index), calendar.period)
        for season_index in np.unique(calendar.season_indices[start:])
    }


def _apply_season_thresholds(
    counts: PeriodCounts, calendar: SeasonCalendar, thresholds_by_season: dict[int, pd.DataFrame], start: int
) -> dict[str, np.ndarray]:
    """Return the MEM columns of the periods from `start`, each as (periods, series).

    `early_limit` is the epidemic threshold of the whole dataset in the periods before the earliest onset of any earlier
    season, and otherwise NaN.
    """
    estimated = counts.estimated[start:]
    intensities = np.full(estimated.shape, -1)
    epidemic_thresholds = np.full(estimated.shape, np.nan)
    early_limits = np.full(estimated.shape, np.nan)
    for season_index, thresholds in thresholds_by_season.items():
        is_in_season = calendar.season_indices[start:] == season_index
        intensities[is_in_season] = mem.classify_intensities(estimated[is_in_season], thresholds)
        epidemic_thresholds[is_in_season] = thresholds["epidemic"].to_numpy()
        total = thresholds.iloc[0]
        if total["season_count"] >= MIN_EARLY_EPIDEMIC_SEASONS:
            is_early = is_in_season & (calendar.positions[start:] < total["earliest_start"])
            early_limits[is_early, 0] = np.maximum(total["epidemic"], mem.MIN_EPIDEMIC_CASES - 1)
    return {"intensity": intensities, "epidemic_threshold": epidemic_thresholds, "early_limit": early_limits}


def _describe_series(dataset: Dataset, keys: pd.MultiIndex) -> pd.DataFrame:
    """Return the `name` and `population` of `keys`. A sum has the population of the areas that have one."""
    areas = pd.DataFrame({"name": dataset.area_names, "population": dataset.areas["population"]})
    group_populations = areas["population"].groupby(dataset.areas["group"]).sum(min_count=1)
    tables = {
        NowcastLevel.TOTAL.value: pd.DataFrame(
            {"name": "All areas", "population": areas["population"].sum(min_count=1)}, [TOTAL_KEY]
        ),
        NowcastLevel.GROUP.value: group_populations.to_frame().assign(name=group_populations.index),
        NowcastLevel.AREA.value: areas,
    }
    return pd.concat(tables).reindex(keys)
