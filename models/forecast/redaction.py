"""The forecast as the shared view of a private dataset receives it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.models.common.kernels import FloatArray
from epicarta.models.common.rates import RATE_BREAKS
from epicarta.models.disclosure import Disclosure, SharedTable, floor_to_class, get_shared_counts
from epicarta.models.forecast.analysis import BaseFit, Fit
from epicarta.models.forecast.backtest import average_backtest
from epicarta.models.forecast.classification import compute_verdicts
from epicarta.models.forecast.quantiles import SCORED_LEVELS
from epicarta.models.forecast.settings import HORIZONS, Thresholds
from epicarta.models.nowcast.series import TOTAL_KEY, NowcastLevel

THRESHOLD_BREAKS = {"incidence": RATE_BREAKS}
PROBABILITY_BREAKS = (0, 0.05, 0.25, 0.5, 0.75, 0.95)
BACKTEST_BREAKS = {"relative_wis": (0, 0.5, 0.75, 1, 1.25), "coverage_80": (0, 0.5, 0.7, 0.9)}
SHARED_AREA_COLUMNS = ["name", "population"]
MIN_PENDING_COUNT = 0.5


@dataclass(frozen=True, eq=False)
class SharedFit(BaseFit):
    """The analyst's forecast, rounded, for the areas whose last shared count reaches the limit.

    `reported_history` has shared counts, and `history` their rounded estimates. A count may be `SUPPRESSED`. The
    forecast of any other area would follow its suppressed count, so it is NaN.
    """

    disclosure: Disclosure
    verdicts: dict[int, pd.DataFrame]  # `compute_verdicts` by horizon, with `probability` in `PROBABILITY_BREAKS`
    backtest_classes: pd.DataFrame  # by horizon: the lower bound of each score's class in `BACKTEST_BREAKS`


def redact_result(result: Fit, dataset: Dataset, thresholds: Thresholds) -> SharedFit:
    """Return `result` under the disclosure rules of `dataset`, with its verdicts at the incidence of `thresholds`."""
    disclosure = Disclosure.from_dataset(dataset)
    estimated, reported = result.calendar_history
    shared_events = getattr(get_shared_counts(dataset, result.settings.as_of), result.settings.outcome)
    shared_counts = shared_events.periods.areas.reindex(reported.index, columns=reported.columns)
    is_pending = (estimated - reported).abs() >= MIN_PENDING_COUNT
    history = shared_counts.mask(is_pending & (shared_counts > 0), disclosure.round_nowcast(estimated, shared_counts))
    is_shown = (shared_counts.iloc[-1] > 0).to_numpy()
    scores = average_backtest(result.backtest, "horizon")
    incidence = result.resolve_incidence(thresholds)
    return SharedFit(
        settings=result.settings,
        as_of=result.as_of,
        data_period=result.data_period,
        start_date=result.start_date,
        unit=result.unit,
        areas=result.areas[SHARED_AREA_COLUMNS],
        has_nowcast=result.has_nowcast,
        history=history,
        reported_history=shared_counts,
        default_incidence=result.default_incidence,
        levels=SCORED_LEVELS,
        quantiles=np.where(is_shown[:, None], _round_quantiles(result.get_quantile, disclosure), np.nan),
        totals=_redact_totals(result.totals, shared_events.periods, reported.index[-1], disclosure),
        disclosure=disclosure,
        verdicts={horizon: _redact_verdicts(result, horizon, incidence, is_shown) for horizon in HORIZONS},
        backtest_classes=pd.DataFrame(
            {name: floor_to_class(scores[name], breaks) for name, breaks in BACKTEST_BREAKS.items()}
        ),
    )


def _round_quantiles(get_quantile: Callable[[float], FloatArray], disclosure: Disclosure) -> FloatArray:
    """Return `get_quantile` at `SCORED_LEVELS`. Bounds are rounded outwards, so no interval covers less."""
    roundings = {-1: np.floor, 0: np.rint, 1: np.ceil}
    quantiles = [
        disclosure.round_estimates(get_quantile(level), roundings[np.sign(level - 0.5)]) for level in SCORED_LEVELS
    ]
    return np.stack(quantiles, axis=-1)


def _redact_totals(
    totals: pd.DataFrame, shared_counts: SharedTable, last_date: pd.Timestamp, disclosure: Disclosure
) -> pd.DataFrame:
    """Return `totals` rounded, with NaN for a group or the whole whose `shared_counts` on `last_date` are hidden."""
    tables = {NowcastLevel.GROUP: shared_counts.groups, NowcastLevel.TOTAL: shared_counts.total.to_frame(TOTAL_KEY)}
    last_counts = pd.concat(tables, axis="columns", sort=False).reindex([last_date]).iloc[0]
    is_shown = last_counts.reindex(totals.index.droplevel("horizon")).to_numpy() > 0
    quantiles = _round_quantiles(lambda level: totals[level].to_numpy(), disclosure)
    return pd.DataFrame(np.where(is_shown[:, None], quantiles, np.nan), totals.index, SCORED_LEVELS)


def _redact_verdicts(result: Fit, horizon: int, incidence: float, is_shown: np.ndarray) -> pd.DataFrame:
    verdicts = compute_verdicts(result, horizon, incidence, is_shown)
    probabilities = floor_to_class(verdicts["probability"], PROBABILITY_BREAKS)
    return verdicts[["trend", "rank"]].assign(probability=probabilities)
