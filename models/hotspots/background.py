"""The split of the epidemic curve into hot-spot and background cases, and the SIRD models of both."""

import numpy as np
import pandas as pd

from epicarta.models.hotspots.result import Fit
from epicarta.models.hotspots.sird import INFECTIOUS_DAYS, SirdFit, fit_sird

MIN_NONZERO_PERIOD_COUNT = 5  # a series with fewer periods that have a case gets no model


def split_cases(result: Fit, is_hot_spot: pd.Series) -> pd.DataFrame:
    """Return the incident cases of `result` by period, in the columns `all`, `hot_spots` and `background`.

    `is_hot_spot` has one flag per cluster. Cases that belong to no cluster are allocated in proportion to the
    infectious cases (equation 8 of the paper). A period whose count is unknown is NaN.
    """
    counts = np.nan_to_num(result.counts.to_numpy())
    located = pd.DataFrame(
        {"hot_spots": counts @ is_hot_spot.to_numpy(float), "all": counts.sum(axis=1)}, result.counts.index
    )
    infectious_period_count = max(INFECTIOUS_DAYS // result.period_days, 1)
    infectious = located.rolling(infectious_period_count, min_periods=1).sum()
    hot_spot_share = (infectious["hot_spots"] / infectious["all"]).fillna(0)
    all_cases = np.maximum(result.epidemic_curve[located.index], located["all"])
    hot_spot_cases = located["hot_spots"] + (all_cases - located["all"]) * hot_spot_share
    return pd.DataFrame({"all": all_cases, "hot_spots": hot_spot_cases, "background": all_cases - hot_spot_cases})


def fit_epidemics(result: Fit, series: pd.DataFrame) -> dict[str, SirdFit]:
    """Fit SIRD models to the complete periods of `series`, the table from `split_cases(result, ...)`.

    Return them by column name, `all` and `background`. A column with too few cases is omitted, and so are both if a
    period is longer than the infectious period.
    """
    if result.period_days > INFECTIOUS_DAYS:
        return {}
    complete_dates = result.counts.index[: len(result.counts) - result.incomplete_period_count]
    series = series[series.index.isin(complete_dates)]
    models = {}
    for column in ("all", "background"):
        if (series[column] > 0).sum() < MIN_NONZERO_PERIOD_COUNT:
            continue
        case_share = (series[column].cumsum() / series["all"].cumsum()).ffill().fillna(0)
        deaths = None if result.deaths is None else result.deaths.reindex(series.index) * case_share
        models[column] = fit_sird(series[column], deaths, result.period_days, result.population)
    return models
