"""The nowcast as viewers receive it on a private dataset."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.data.errors import ShareableError
from epicarta.models.common.kernels import FloatArray
from epicarta.models.disclosure import SUPPRESSED, Disclosure, SharedTable, get_shared_counts
from epicarta.models.nowcast.analysis import BaseFit, Fit
from epicarta.models.nowcast.series import TOTAL_KEY, NowcastLevel
from epicarta.models.nowcast.settings import Thresholds
from epicarta.models.nowcast.trend import Trend

NO_WHOLE_WEEK_MESSAGE = "The shared view shows whole weeks, and there is none yet."


@dataclass(frozen=True, eq=False)
class SharedFit(BaseFit):
    """The shared counts of whole calendar weeks, with rounded estimates where those counts reach the limit."""

    trend_date: date | None  # the end of the week of `trend`, if that is later than `week_end`


def redact_result(result: Fit, dataset: Dataset, _thresholds: Thresholds) -> SharedFit:
    """Return the calendar weeks of `result` under the disclosure rules of `dataset`, without the record.

    The trend is withheld if the total of the last of these weeks is suppressed. Raise `InputError` if there is none.
    """
    counts = join_levels(get_shared_counts(dataset, result.as_of).cases.periods)
    dates = counts.index[counts.index.isin(result.weeks.index.unique("date")) & (counts.index <= result.week_end)]
    if dates.empty:
        raise ShareableError(NO_WHOLE_WEEK_MESSAGE)
    reported = counts.loc[dates].T.stack()
    exact_weeks = result.weeks.reindex(reported.index)
    disclosure = Disclosure.from_dataset(dataset)
    exact_columns = (exact_weeks[name].to_numpy() for name in ("reported", "expected", 0.025, 0.975))
    expected, lower, upper = round_interval(reported.to_numpy(), *exact_columns, disclosure=disclosure)
    is_shown = counts.at[dates[-1], (NowcastLevel.TOTAL.value, TOTAL_KEY)] > 0
    return SharedFit(
        as_of=result.as_of,
        period_days=result.period_days,
        has_delays=result.has_delays,
        weeks=pd.DataFrame({"reported": reported, "expected": expected, 0.025: lower, 0.5: expected, 0.975: upper}),
        week_end=dates[-1],
        trend=result.trend if is_shown else Trend.UNCERTAIN,
        trend_date=result.week_end.date() if result.week_end > dates[-1] else None,
    )


def join_levels(table: SharedTable) -> pd.DataFrame:
    """Return the total, the groups and the areas of `table` as one table, by `date` and by `level` and `area`."""
    tables = {
        NowcastLevel.TOTAL.value: table.total.to_frame(TOTAL_KEY),
        NowcastLevel.GROUP.value: table.groups,
        NowcastLevel.AREA.value: table.areas,
    }
    return pd.concat(tables, axis="columns", names=["level", "area"], sort=False).rename_axis("date")


def round_interval(
    shared_counts: FloatArray,
    reported: FloatArray,
    expected: FloatArray,
    lower: FloatArray,
    upper: FloatArray,
    *,
    disclosure: Disclosure,
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the shared form of `expected`, `lower` and `upper`, the estimates of the final values of `reported`.

    They are NaN where `shared_counts` is hidden, and equal it where `reported` is final. A suppressed limit is 0.
    """

    def round_values(values: FloatArray, rounding: np.ufunc) -> FloatArray:
        final_values = np.where(values == reported, shared_counts.clip(0), values)
        rounded = disclosure.round_nowcast(final_values, shared_counts, rounding)
        return np.where(rounded == SUPPRESSED, 0, rounded)

    shared_expected = round_values(expected, np.rint).clip(disclosure.smallest_shared_count)
    shared_lower = np.minimum(round_values(lower, np.floor), shared_expected)
    return shared_expected, shared_lower, np.maximum(round_values(upper, np.ceil), shared_expected)
