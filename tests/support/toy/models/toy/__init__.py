"""A minimal analysis: the total number of cases in each area."""

from dataclasses import dataclass

import pandas as pd

from epicarta.models.common.outputs import Outputs
from epicarta.models.common.progress import ignore_progress
from epicarta.models.common.settings import FitSettings as Settings
from epicarta.models.common.settings import NoThresholds as Thresholds
from epicarta.models.disclosure import Disclosure, mask_suppressed

__all__ = ["Fit", "Settings", "SharedFit", "Thresholds", "fit", "outputs", "redact_result"]


@dataclass(frozen=True, eq=False)
class Fit:
    totals: pd.Series
    remark: str


@dataclass(frozen=True, eq=False)
class SharedFit:
    totals: pd.Series


def fit(dataset, settings, progress=ignore_progress):
    """Sum the cases of `dataset` up to the as-of date of `settings`."""
    return Fit(totals=dataset.select(settings.as_of).cases.counts().sum(), remark="An analyst's remark.")


def outputs(result, _thresholds):
    """Return the files of `epicarta run toy` for `result`."""
    return Outputs(f"Toy total: {result.totals.sum():,.0f}.", [], {"totals": result.totals.to_frame("cases")}, {}, {})


def redact_result(result, dataset, _thresholds):
    """Return the totals of `result`, suppressed and rounded by the rules of `dataset`."""
    return SharedFit(totals=mask_suppressed(Disclosure.from_dataset(dataset).round_counts(result.totals)))
