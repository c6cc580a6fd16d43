"""The forecast: `fit` forecasts and backtests from every week, or from every fortnight or month."""

from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from epicarta.data.dataset import Dataset, Events
from epicarta.data.errors import InputError
from epicarta.data.period import Period
from epicarta.models.common.kernels import FloatArray
from epicarta.models.common.progress import ProgressCallback, ignore_progress
from epicarta.models.common.rates import RATE_BREAKS, RATE_DENOMINATOR, Rates, is_rate_unit
from epicarta.models.disclosure import floor_to_class
from epicarta.models.forecast.backtest import score_backtest
from epicarta.models.forecast.ensemble import Member
from epicarta.models.forecast.quantiles import QUANTILE_LEVELS
from epicarta.models.forecast.rolling_origin import MIN_WEEKS, generate_forecasts
from epicarta.models.forecast.settings import HORIZONS, Settings, Thresholds
from epicarta.models.forecast.totals import Totals
from epicarta.models.forecast.vintages import Vintages
from epicarta.models.nowcast.series import NowcastLevel
from epicarta.models.registry import check_requirements

HISTORY_WEEKS = 26
UNLOCATED_SHARE_WEEKS = 4


class History(NamedTuple):
    """The last `HISTORY_WEEKS` weeks by areas. A week of daily data is dated by its last day."""

    estimated: pd.DataFrame  # nowcast estimates, or else the complete weeks
    reported: pd.DataFrame  # the same weeks as reported so far


@dataclass(frozen=True, eq=False)
class BaseFit:
    """The fields that `Fit` and `SharedFit` have in common."""

    settings: Settings
    as_of: date
    data_period: Period
    start_date: date  # of the last week that the forecast starts from
    unit: str
    areas: pd.DataFrame  # name, group, population (NaN if none was given)
    has_nowcast: bool
    history: pd.DataFrame  # see `History`
    reported_history: pd.DataFrame
    default_incidence: float
    levels: FloatArray  # of `quantiles`
    quantiles: FloatArray  # (horizons, areas, levels); NaN for an area whose last week is missing
    totals: pd.DataFrame  # by horizon, and level and key of each group and of the whole: the counts at `levels`

    @property
    def period(self) -> Period:
        """The period of the counts: a week, a fortnight or a month."""
        return self.data_period.analysis_period

    def resolve_incidence(self, thresholds: Thresholds) -> float:
        """Return the incidence of `thresholds`, or `default_incidence` if it is not set."""
        return self.default_incidence if thresholds.incidence is None else thresholds.incidence

    @property
    def area_quantiles(self) -> pd.DataFrame:
        """`quantiles` by horizon and location, with a column for each of `levels`."""
        index = pd.MultiIndex.from_product([HORIZONS, self.areas.index], names=["horizon", "location"])
        return pd.DataFrame(np.concatenate(self.quantiles), index, self.levels)

    @property
    def counts_per_rate(self) -> pd.Series:
        """Each area's count at a rate of 1 in `unit`."""
        population = self.areas["population"]
        return population / RATE_DENOMINATOR if is_rate_unit(self.unit) else population.fillna(1)

    def get_target_date(self, horizon: int) -> date:
        """Return the date of the week that is `horizon` weeks ahead."""
        return date.fromordinal(self.period.shift(self.as_of, horizon).toordinal())

    def format_incidence(self, incidence: float) -> str:
        """Return `incidence` with `unit`, as in "1 case per 100,000"."""
        outcome = self.settings.outcome
        unit = self.unit.replace(outcome, outcome.removesuffix("s")) if incidence == 1 else self.unit
        return f"{incidence:,g} {unit}"

    def format_target_week(self, horizon: int) -> str:
        """Return a phrase for the week that is `horizon` weeks ahead, such as "the week to 7 Mar 2021"."""
        return self.format_week(self.get_target_date(horizon))

    def format_last_week(self) -> str:
        """Return a phrase for the last week of `history`."""
        return self.format_week(self.history.index[-1].date())

    def get_quantile(self, level: float) -> FloatArray:
        """Return the counts (horizons, areas) at the quantile nearest to `level`."""
        return self.quantiles[..., np.abs(self.levels - level).argmin()]

    def format_week(self, week_date: date) -> str:
        """Return a phrase for the week, fortnight or month of `week_date`."""
        if self.period is Period.MONTH:
            return self.period.format_date(week_date)
        preposition = "to" if self.data_period is Period.DAY else "of"
        return f"the {self.period.noun} {preposition} {week_date.day} {week_date:%b %Y}"


@dataclass(frozen=True, eq=False)
class Fit(BaseFit):
    """A forecast of weekly counts with its backtest. A field that is added here does not reach the shared view."""

    calendar_history: History  # in the weeks of the shared counts, which end on Sundays in daily data
    backtest: pd.DataFrame  # `backtest.SUM_COLUMNS` by `backtest.INDEX_LEVELS`
    weights: pd.DataFrame  # of the ensemble's members, by horizon; empty for the paper's model
    scores: pd.DataFrame  # of the medians one week ahead as mean rates, by group and method


def fit(dataset: Dataset, settings: Settings | None = None, progress: ProgressCallback = ignore_progress) -> Fit:
    """Forecast `dataset` with the model of `settings`, reporting to `progress`, and return it with its backtest.

    Raise `InputError` if there are under `MIN_WEEKS` complete weeks.
    """
    settings = settings or Settings()
    dataset = dataset.select(settings.as_of)
    check_requirements(dataset, "forecast")
    vintages = Vintages.from_dataset(dataset, settings)
    source = vintages.latest
    week_count = len(source.complete_counts) // source.periods_per_week
    if week_count < MIN_WEEKS:
        noun = source.events.period.analysis_period.noun
        raise InputError(
            f"A forecast needs {MIN_WEEKS} complete {noun}s, and there are {week_count}. Choose a later date."
        )
    areas = dataset.areas.assign(population=source.population)
    with threadpool_limits(1):
        *past_forecasts, latest_forecast = generate_forecasts(vintages, progress)
    is_reporting = source.complete_counts.notna().any().to_numpy()
    progress(0.9, "Scoring the backtest")
    has_nowcast = source.pending_counts is not None
    reported = Rates.from_dataset(dataset, settings.outcome) if has_nowcast else source
    backtest, scores = score_backtest(past_forecasts, reported, areas)
    history = _build_history(source, is_reporting, 0)
    start_date = history.estimated.index[-1]
    days_after_sunday = start_date.isoweekday() % source.periods_per_week
    calendar_history = _build_history(source, is_reporting, days_after_sunday) if days_after_sunday else history
    area_table = areas[["group", "population"]] if source.has_population else areas[["group"]].assign(population=np.nan)
    area_quantiles, total_quantiles = np.split(latest_forecast.quantiles, [len(areas)], axis=1)
    weights = pd.DataFrame(latest_forecast.weights.T, pd.Index(HORIZONS, name="horizon"), [*map(str, Member)])
    return Fit(
        settings=settings,
        as_of=source.events.dates[-1].date(),
        data_period=source.events.period,
        start_date=start_date.date(),
        unit=source.format_unit(settings.outcome),
        areas=area_table.assign(name=dataset.area_names).rename_axis("area"),
        has_nowcast=has_nowcast,
        history=history.estimated.round() if has_nowcast else history.estimated,
        reported_history=history.reported,
        default_incidence=_compute_default_incidence(
            history if dataset.spec.public else calendar_history, areas, dataset
        ),
        levels=QUANTILE_LEVELS,
        quantiles=np.where(is_reporting[:, None], area_quantiles, np.nan),
        totals=_build_total_table(total_quantiles, Totals.from_groups(areas["group"]), source.events),
        calendar_history=calendar_history,
        backtest=backtest,
        weights=weights[weights.any(axis="columns")],
        scores=scores,
    )


def _build_total_table(quantiles: FloatArray, totals: Totals, events: Events) -> pd.DataFrame:
    """Return `BaseFit.totals` from the `quantiles` (horizons, totals, levels) of `totals`.

    The whole is scaled up by the recent share of `events` that have no area.
    """
    recent_periods = slice(-UNLOCATED_SHARE_WEEKS * events.period.periods_per_analysis_period, None)
    located_count = events.counts().iloc[recent_periods].sum(axis=None)
    unlocated_factor = (events.curve().iloc[recent_periods].sum() + 1) / (located_count + 1)
    tables = {
        horizon: pd.DataFrame(horizon_quantiles, totals.index, QUANTILE_LEVELS)
        for horizon, horizon_quantiles in zip(HORIZONS, quantiles, strict=True)
    }
    table = pd.concat(tables, names=["horizon"])
    table[table.index.get_level_values("level") == NowcastLevel.TOTAL] *= unlocated_factor
    return table.round()


def _compute_default_incidence(history: History, areas: pd.DataFrame, dataset: Dataset) -> float:
    """Return the 90th percentile of the rates of `areas` in the last week of `history`, and at least 1.

    It has two digits. Viewers of a private `dataset` get the same default, so there it is one of `RATE_BREAKS`, and
    treats a suppressed count as 0.
    """
    rates = history.estimated.iloc[-1].round() / areas["population"] * RATE_DENOMINATOR
    if dataset.spec.public:
        return max(float(f"{np.nan_to_num(rates.quantile(0.9)):.2g}"), 1)
    shown_rates = rates.mask(history.reported.iloc[-1] < dataset.spec.min_count, 0)
    return max(float(floor_to_class(np.nan_to_num(shown_rates.quantile(0.9)), RATE_BREAKS)), 1)


def _build_history(source: Rates, is_reporting: np.ndarray, skipped_periods: int) -> History:
    """Return the weeks of `source` before its last `skipped_periods`, with NaN where `is_reporting` is false."""
    usable_dates = source.events.dates[: len(source.events.dates) - source.incomplete_period_count - skipped_periods]

    def build_table(rates: Rates) -> pd.DataFrame:
        weekly_counts = rates.compute_weekly_counts(len(source.events.dates) - 1, HISTORY_WEEKS, skipped_periods)
        week_ends = usable_dates[:: -source.periods_per_week][: len(weekly_counts)]
        return pd.DataFrame(np.where(is_reporting, weekly_counts, np.nan), week_ends, source.population.index)[::-1]

    estimated = build_table(source)
    has_nowcast = source.pending_counts is not None
    return History(estimated, build_table(replace(source, pending_counts=None)) if has_nowcast else estimated)
