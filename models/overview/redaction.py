"""The overview as viewers receive it on a private dataset."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.data.errors import ShareableError
from epicarta.models import aberrations
from epicarta.models.disclosure import Disclosure, SharedEvents, build_shared_events, get_shared_counts
from epicarta.models.nowcast.redaction import NO_WHOLE_WEEK_MESSAGE
from epicarta.models.overview.aggregation import WeekAggregator
from epicarta.models.overview.analysis import BaseFit, Fit
from epicarta.models.overview.deaths import align_weeks
from epicarta.models.overview.grid import aggregate_to_grid
from epicarta.models.overview.map_details import MapDetail
from epicarta.models.overview.settings import Thresholds
from epicarta.models.overview.shared_weeks import build_shared_weeks
from epicarta.models.overview.weeks import SharedWeeklySeries
from epicarta.models.rt.series import CaseSeries

SHARED_AREA_COLUMNS = ["group", "lat", "lon", "cell_km", "name", "population"]
MIN_GROUP_COUNT = 2


@dataclass(frozen=True, eq=False)
class SharedFit(BaseFit):
    """An overview of calendar weeks, in which every reported count is one of the dataset's shared counts."""

    area_weeks: SharedWeeklySeries
    block_length: int  # the weeks in a block
    detail_counts: dict[MapDetail, pd.DataFrame]  # dates by areas or groups, from the finest detail to the coarsest


def redact_result(result: Fit, dataset: Dataset, _thresholds: Thresholds) -> SharedFit:
    """Return the shared counts of `dataset` up to the last whole week of `result`, with its trends and classes.

    Raise `InputError` if there is no such week.
    """
    disclosure = Disclosure.from_dataset(dataset)
    selection = dataset.select(result.settings.as_of)
    shared_counts = get_shared_counts(dataset, result.settings.as_of)
    cases = shared_counts.cases
    series = CaseSeries.from_dataset(aggregate_to_grid(selection))
    aggregator = _aggregate_calendar_weeks(series, cases.periods.total[: result.weekly_totals.index[-1]].index)
    week_ends = aggregator.week_ends
    is_grid = "cell_km" in result.areas
    area_cases = _share_grid_cells(series, disclosure) if is_grid else cases
    detail_counts = _select_detail_counts(area_cases, week_ends)
    totals = cases.periods.total[week_ends]
    area_counts = detail_counts[MapDetail.AREAS].to_numpy()
    period_days = result.period.days
    area_weeks = build_shared_weeks(area_counts, aggregator.areas, result.area_weeks, disclosure, period_days)
    total_weeks = build_shared_weeks(
        totals.to_numpy()[:, None], aggregator.total, result.total_weeks, disclosure, period_days
    )
    estimates = total_weeks.estimates
    curve_estimates = {"estimated": estimates.expected, "lower": estimates.lower, "upper": estimates.upper}
    weekly_totals = pd.DataFrame({"cases": totals}).join(_share_deaths(result, shared_counts.deaths, week_ends))
    last_date = result.weekly_totals.index[-1]
    shared = SharedFit(
        as_of=result.as_of,
        data_period=result.data_period,
        curve_period=result.period,
        unit=result.unit,
        suppression_limit=disclosure.min_count,
        serial_interval=result.serial_interval,
        areas=result.areas.filter(SHARED_AREA_COLUMNS),
        area_weeks=area_weeks,
        total_weeks=total_weeks,
        weekly_totals=weekly_totals.assign(suppressed_areas=aggregator.count_suppressed_areas()),
        trend_date=last_date.date() if last_date > week_ends[-1] else None,
        curve=totals,
        curve_estimates=pd.DataFrame(
            {name: values[:, 0] for name, values in curve_estimates.items()},
            week_ends[total_weeks.first_pending_index :],
        ),
        incomplete_period_count=0,
        incomplete_days=result.incomplete_days,
        days_without_case=None,
        season=_share_season(result, dataset),
        block_length=cases.block_length,
        detail_counts=detail_counts,
    )
    return _drop_suppressed_cells(shared) if is_grid else shared


def _aggregate_calendar_weeks(series: CaseSeries, week_ends: pd.Index) -> WeekAggregator:
    """Return the exact weeks of `series` up to the last of `week_ends`, which are those of the shared counts."""
    stop = series.rates.events.dates.get_loc(week_ends[-1]) + 1 if len(week_ends) else 0
    if stop < series.period.periods_per_analysis_period:
        raise ShareableError(NO_WHOLE_WEEK_MESSAGE)
    return WeekAggregator(series, stop, None)


def _share_grid_cells(series: CaseSeries, disclosure: Disclosure) -> SharedEvents:
    events = series.rates.events
    return build_shared_events(events.counts(), events.period, disclosure, known_period_count=events.known_period_count)


def _select_detail_counts(cases: SharedEvents, week_ends: pd.DatetimeIndex) -> dict[MapDetail, pd.DataFrame]:
    """Return the tables of `cases` within `week_ends` that can colour a map."""
    tables = {MapDetail.AREAS: cases.periods.areas, MapDetail.AREA_BLOCKS: cases.blocks.areas}
    if cases.periods.groups.shape[1] >= MIN_GROUP_COUNT:
        tables |= {MapDetail.GROUPS: cases.periods.groups, MapDetail.GROUP_BLOCKS: cases.blocks.groups}
    tables = {detail: table.loc[week_ends[0] : week_ends[-1]] for detail, table in tables.items()}
    return {detail: tables[detail] for detail in MapDetail if detail in tables and len(tables[detail])}


def _share_season(result: Fit, dataset: Dataset) -> aberrations.SharedFit:
    """Return the shared seasonal verdicts of `result`. With its as-of date, they use the cached counts of `dataset`."""
    settings = result.season.settings.model_copy(update={"as_of": result.settings.as_of})
    return aberrations.redact_result(replace(result.season, settings=settings), dataset, aberrations.Thresholds())


def _share_deaths(result: Fit, deaths: SharedEvents | None, week_ends: pd.DatetimeIndex) -> pd.DataFrame:
    """Return the shared `deaths` in the weeks of `week_ends`. They are NaN unless they have the period of `result`."""
    counts = pd.Series(np.nan, week_ends)
    if deaths and deaths.period is result.period:
        counts = align_weeks(deaths.periods.total, week_ends, result.period)
    is_incomplete = result.weekly_totals["are_deaths_incomplete"].reindex(week_ends, method="bfill")
    return pd.DataFrame({"deaths": counts, "are_deaths_incomplete": is_incomplete & counts.notna()})


def _drop_suppressed_cells(result: SharedFit) -> SharedFit:
    """Return `result` without the grid cells that have no shown count. Their presence would reveal a sum."""
    is_shown = pd.concat(result.detail_counts.values()).gt(0).any().to_numpy()
    return replace(
        result,
        areas=result.areas[is_shown],
        area_weeks=result.area_weeks.select_series(is_shown),
        detail_counts={detail: counts.loc[:, is_shown] for detail, counts in result.detail_counts.items()},
    )
