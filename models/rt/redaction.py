"""Rt as viewers receive it on a private dataset."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.models.disclosure import floor_to_class, get_shared_counts
from epicarta.models.nowcast.redaction import join_levels
from epicarta.models.nowcast.series import qualify_keys
from epicarta.models.rt.analysis import BaseFit, Fit
from epicarta.models.rt.classes import HIGH_RT, LOW_RT, MIN_SHARED_RT_CASES, classify_rt
from epicarta.models.rt.settings import Thresholds

MEAN_BREAKS = (0, LOW_RT, 1, HIGH_RT)


@dataclass(frozen=True, eq=False)
class SharedFit(BaseFit):
    """The class of the analyst's Rt on the last date."""

    classes: pd.DataFrame  # by `area` and `date`: `mean` as its class's lower bound, blank limits, and `rt_class`


def redact_result(result: Fit, dataset: Dataset, _thresholds: Thresholds) -> SharedFit:
    """Return the latest classes of `result`, for the series of `dataset` whose last shared week has enough cases."""
    dates = result.estimates.index.get_level_values("date")
    weekly_counts = join_levels(get_shared_counts(dataset, result.settings.as_of).cases.periods)
    has_enough_cases = (weekly_counts[weekly_counts.index <= dates.max()].tail(1) >= MIN_SHARED_RT_CASES).any()
    shown_keys = qualify_keys(weekly_counts.columns.to_frame(index=False), dataset.areas.index)[has_enough_cases.array]
    latest = result.estimates[(dates == dates.max()) & result.estimates.index.isin(shown_keys, "area")]
    mean, lower, upper = latest[["mean", "lower", "upper"]].to_numpy().T
    columns = {
        "mean": floor_to_class(mean, MEAN_BREAKS),
        "lower": np.nan,
        "upper": np.nan,
        "rt_class": classify_rt(mean, lower, upper),
    }
    return SharedFit(
        serial_interval=result.serial_interval,
        classes=pd.DataFrame(columns, pd.MultiIndex.from_frame(latest.index.to_frame())),
        omitted_days=result.omitted_days,
        has_nowcast=result.has_nowcast,
    )
