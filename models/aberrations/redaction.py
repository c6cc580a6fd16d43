"""The seasonal baselines as viewers receive them on a private dataset."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.models.aberrations.analysis import BaseFit, Fit
from epicarta.models.aberrations.classification import Status, classify_latest
from epicarta.models.aberrations.seasons import SeasonCalendar
from epicarta.models.aberrations.settings import Method, Thresholds
from epicarta.models.disclosure import Disclosure, get_shared_counts, mask_suppressed
from epicarta.models.nowcast.redaction import join_levels

LOCKED_THRESHOLDS = ("false_discovery_rate", "fixed_threshold", "fixed_rate")
MIN_PENDING_CASES = 0.5


@dataclass(frozen=True, eq=False)
class SharedFit(BaseFit):
    """Shared counts, and the analyst's latest verdicts where the last shared count reaches the limit."""

    counts: pd.DataFrame  # the recent shared counts: dates by `level` and `area`
    verdicts: pd.DataFrame  # see `get_verdicts`


def redact_result(result: Fit, dataset: Dataset, thresholds: Thresholds) -> SharedFit:
    """Return the latest verdicts of `result` at `thresholds`, with the shared counts of `dataset`.

    Only the whole dataset keeps its expected count and upper limit, rounded, and only from a Farrington baseline. Any
    other baseline rests on so few cases that it would move with one suppressed count.
    """
    disclosure = Disclosure.from_dataset(dataset)
    shared_table = get_shared_counts(dataset, result.settings.as_of).cases.periods
    counts = join_levels(shared_table).reindex(columns=result.series.index)
    verdicts = classify_latest(result, thresholds)
    # The last shared period up to each verdict's date. The appended row of NaN is for a verdict that has none.
    row_indices = counts.index.searchsorted(verdicts["date"], "right") - 1
    padded_counts = np.pad(counts.to_numpy(), ((0, 1), (0, 0)), constant_values=np.nan)
    cases = pd.Series(padded_counts[row_indices, np.arange(len(verdicts))], verdicts.index)
    is_shown = cases > 0
    has_limits = is_shown & (verdicts["method"] == Method.FARRINGTON)
    has_limits.iloc[1:] = False
    columns = {
        "name": verdicts["name"],
        "date": verdicts["date"].where(is_shown, result.latest_date),
        "status": verdicts["status"].where(is_shown, Status.UNKNOWN),
        "alarm": verdicts["alarm"] & is_shown,
        "method": verdicts["method"],
        "intensity": verdicts["intensity"].where(is_shown),
        "cases": cases,
        "estimated_cases": np.nan,
        "expected": disclosure.round_estimates(verdicts["expected"].where(has_limits)),
        "upper": disclosure.round_estimates(verdicts["upper"].where(has_limits)),
    }
    return SharedFit(
        as_of=result.as_of,
        data_period=result.data_period,
        latest_date=result.latest_date,
        latest_number=result.latest_number,
        season_start=result.season_start,
        seasons=_build_shared_seasons(result, shared_table.total, disclosure),
        counts=counts[: result.latest_date].tail(result.settings.periods),
        verdicts=pd.DataFrame(columns),
    )


def _build_shared_seasons(result: Fit, shared_totals: pd.Series, disclosure: Disclosure) -> pd.DataFrame:
    """Return `BaseFit.seasons` of `shared_totals`, with a rounded estimate for a period that still receives reports."""
    if shared_totals.empty:
        return result.seasons.iloc[:, :0]
    totals = result.rolling_totals.reindex(shared_totals.index)
    is_final = (totals["estimated"] - totals["reported"]).abs() < MIN_PENDING_CASES
    values = shared_totals.where(is_final, disclosure.round_nowcast(totals["estimated"], shared_totals))
    calendar = SeasonCalendar.from_counts(values, result.data_period, result.season_start)
    return calendar.align_seasons(mask_suppressed(values).to_numpy())
