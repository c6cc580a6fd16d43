"""`fit` estimates Rt of the whole dataset, its groups and its areas, in the week that ends with each period."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.data.errors import InputError, ShareableError
from epicarta.data.period import Period
from epicarta.models.common.kernels import FloatArray
from epicarta.models.common.progress import ProgressCallback, ignore_progress
from epicarta.models.nowcast import NowcastLevel, format_coarse_dates
from epicarta.models.nowcast.series import qualify_keys
from epicarta.models.rt.cori import estimate_posterior
from epicarta.models.rt.serial_interval import SerialInterval
from epicarta.models.rt.series import CaseSeries
from epicarta.models.rt.settings import Settings


@dataclass(frozen=True, eq=False)
class BaseFit:
    """The fields of both `Fit` and `SharedFit`."""

    serial_interval: SerialInterval
    omitted_days: int  # the incomplete days at the end, which have no estimate
    has_nowcast: bool


@dataclass(frozen=True, eq=False)
class Fit(BaseFit):
    """Rt by series and date."""

    settings: Settings
    estimates: pd.DataFrame  # `mean`, `lower`, `upper` and the week's reported `cases`, by `area` and `date`


def fit(dataset: Dataset, settings: Settings | None = None, progress: ProgressCallback = ignore_progress) -> Fit:
    """Return Rt of `dataset` as of `settings.as_of`, reporting each level to `progress`.

    Raise `InputError` for periods longer than a week, without a serial interval, or with at most one usable week.
    """
    settings = settings or Settings()
    if dataset.analysis_period is not Period.WEEK:
        raise ShareableError(format_coarse_dates("Rt", dataset.period))
    serial_interval = settings.require_serial_interval(dataset.spec)
    dataset = dataset.select(settings.as_of)
    series = CaseSeries.from_dataset(dataset)
    week_length = series.period.periods_per_analysis_period
    if series.usable_period_count <= week_length:
        raise InputError("Rt needs more than one week of complete data. Choose a later as-of date.")
    weights = serial_interval.compute_weights(series.period_days)
    tables = []
    for index, level in enumerate(NowcastLevel):
        progress(index / len(NowcastLevel), f"Estimating Rt at the level '{level}'")
        counts = series.compute_known_counts(level)
        keys = pd.DataFrame({"area": counts.columns.astype("str"), "level": level.value})
        counts = counts.set_axis(pd.Index(qualify_keys(keys, dataset.areas.index)), axis="columns")
        if not counts.empty:
            tables.append(estimate_rt(counts, weights, week_length, series.sample_changes(level)))
    return Fit(
        serial_interval=serial_interval,
        estimates=pd.concat(tables),
        omitted_days=(series.reported_period_count - series.usable_period_count) * series.period_days,
        has_nowcast=bool(series.pending_period_count),
        settings=settings,
    )


def estimate_rt(
    counts: pd.DataFrame, weights: FloatArray, window_length: int, change_draws: FloatArray | None = None
) -> pd.DataFrame:
    """Return the posterior `mean`, the 95% limits `lower` and `upper`, and the window's `cases`, by `area` and `date`.

    `counts` is dates by series. `weights`, `window_length` and `change_draws` are those of `estimate_posterior`.
    A window without an estimate has no row.
    """
    values = counts.to_numpy(float)
    posterior = estimate_posterior(values, weights, window_length, np.arange(len(counts)), change_draws)
    lower, upper = posterior.compute_interval()
    cumulative_counts = np.pad(np.nancumsum(values, axis=0), ((window_length, 0), (0, 0)))
    cases = cumulative_counts[window_length:] - cumulative_counts[:-window_length]
    columns = {"mean": posterior.mean, "lower": lower, "upper": upper, "cases": cases}
    series_indices, date_indices = np.nonzero(~np.isnan(lower.T))
    levels = [counts.columns, counts.index]
    index = pd.MultiIndex(levels, [series_indices, date_indices], names=["area", "date"], verify_integrity=False)
    return pd.DataFrame({name: column[date_indices, series_indices] for name, column in columns.items()}, index)
