"""`fit` nowcasts the recent weeks of the whole dataset, its groups and its areas."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.data.errors import InputError, ShareableError
from epicarta.data.events import Events
from epicarta.data.period import Period
from epicarta.data.spec import DateType
from epicarta.models.common.progress import ProgressCallback, ignore_progress
from epicarta.models.nowcast.engine import HUB_QUANTILES, Nowcast, estimate_nowcast
from epicarta.models.nowcast.estimator import MIN_HISTORY_DAYS, MIN_REPORT_COUNT
from epicarta.models.nowcast.phrases import format_coarse_dates
from epicarta.models.nowcast.record import RECORD_COLUMNS, compute_record
from epicarta.models.nowcast.series import TOTAL_KEY, NowcastLevel, ReportedSeries, build_week_table
from epicarta.models.nowcast.settings import Settings
from epicarta.models.nowcast.trend import Trend, classify_trends


@dataclass(frozen=True, eq=False)
class BaseFit:
    """The fields of both `Fit` and `SharedFit`. A week is labelled with the date of its last period."""

    as_of: date
    period_days: int
    has_delays: bool  # False if the dates are report dates, so that every estimate is the reported count
    weeks: pd.DataFrame  # by `level`, `area` and `date`: `reported`, `expected`, and a column for each quantile
    week_end: pd.Timestamp  # of the headline's week: the last one that is reported enough to estimate
    trend: Trend  # of the total in the analyst's headline


@dataclass(frozen=True, eq=False)
class Fit(BaseFit):
    """The distribution of each recent week's final count, and the record of past nowcasts."""

    record: pd.DataFrame  # from `compute_record`


def fit(dataset: Dataset, settings: Settings | None = None, progress: ProgressCallback = ignore_progress) -> Fit:
    """Return the nowcast of the cases of `dataset` as known on `settings.as_of`. `progress` is not called.

    Raise `InputError` if the delays are unknown, or if there are too few reports or less than one week of data, or
    if the periods are longer than a week.
    """
    if dataset.analysis_period is not Period.WEEK:
        raise ShareableError(format_coarse_dates("A nowcast", dataset.period))
    dataset = dataset.select((settings or Settings()).as_of)
    events = dataset.cases
    if events.known_period_count * events.period_days < 7:
        raise InputError("A nowcast needs at least one week of data. Choose a later as-of date.")
    if nowcast := estimate_nowcast(events, dataset.areas["group"]):
        return _fit_delayed_counts(nowcast)
    if events.date_type is DateType.REPORT:
        return _fit_final_counts(ReportedSeries(events, dataset.areas["group"]))
    raise InputError(_format_missing_delays(events))


def _fit_delayed_counts(nowcast: Nowcast) -> Fit:
    events = nowcast.events
    weeks = pd.concat({level.value: nowcast.compute_week_quantiles(level) for level in NowcastLevel}, names=["level"])
    week_ends = weeks.index.unique("date")
    return Fit(
        as_of=events.known_through,
        period_days=events.period_days,
        has_delays=True,
        weeks=weeks,
        trend=nowcast.classify_week_trends(NowcastLevel.TOTAL)[TOTAL_KEY],
        week_end=max(events.dates[max(nowcast.usable_period_count - 1, 0)], week_ends.min()),
        record=compute_record(nowcast),
    )


def _fit_final_counts(series: ReportedSeries) -> Fit:
    tables = {}
    for level in NowcastLevel:
        reported = series.sum_recent_weeks(level)
        changes = np.zeros((*reported.shape, 1 + len(HUB_QUANTILES)))
        tables[level.value] = build_week_table(reported, changes, HUB_QUANTILES)
    totals = series.sum_recent_weeks(NowcastLevel.TOTAL)
    week_end = totals.last_valid_index() or totals.index[-1]
    previous_total, total = totals.reindex([week_end - pd.Timedelta(days=7), week_end]).to_numpy()[:, None]
    return Fit(
        as_of=series.events.known_through,
        period_days=series.events.period_days,
        has_delays=False,
        weeks=pd.concat(tables, names=["level"]),
        trend=classify_trends(total, previous_total)[0],
        week_end=week_end,
        record=pd.DataFrame(columns=RECORD_COLUMNS).set_index("date"),
    )


def _format_missing_delays(events: Events) -> str:
    if events.report_history is not None:
        return (
            f"Too few reporting delays are known by {events.known_through}. A nowcast needs {MIN_REPORT_COUNT} recent "
            f"cases that were reported after the first report date, and {MIN_HISTORY_DAYS} days of reports."
        )
    return (
        "The reporting delays are unknown. Under [cases], name the report_date column, or store the dataset and update "
        'it until its versions show the delays. If the dates are report dates, set date_type = "report".'
    )
