"""The panel that the lasso is fitted to: differenced, weekday-adjusted and standardized counts."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd

from epicarta.models.common.kernels import FloatArray

MIN_CASES = 10
MAX_MISSING_FRACTION = 0.25
MIN_SD = 1e-9


class ExclusionReason(StrEnum):
    """Why an area is not in the panel. The values are written to the column `reason`."""

    MISSING_COUNTS = "too many missing counts"
    FEW_CASES = f"under {MIN_CASES} cases"
    CONSTANT = "its counts never vary"
    DUPLICATE = "the same series as another area"


class Panel(NamedTuple):
    """The `series` (areas by periods) of the included areas, and the `exclusion_reasons` of the others."""

    series: pd.DataFrame
    exclusion_reasons: pd.Series


def standardize_rows(series: FloatArray) -> FloatArray:
    """Return `series` with mean 0 and sample SD 1 in each row. A constant row becomes 0."""
    centred = series - series.mean(axis=1, keepdims=True)
    return np.asarray(centred / np.maximum(centred.std(axis=1, ddof=1, keepdims=True), MIN_SD))


def build_panel(counts: pd.DataFrame, period_days: int) -> Panel:
    """Return the standardized first differences of `counts` (periods of `period_days` by areas).

    A missing difference is imputed as 0. Standardization cancels the population, so counts and incidence give the
    same series.
    """
    differences = counts.diff().iloc[1:]
    weekdays = differences.index.day_of_week if period_days == 1 else np.zeros(len(differences))
    differences = (differences - differences.groupby(weekdays).transform("mean")).fillna(0)
    exclusion_masks = {
        ExclusionReason.MISSING_COUNTS: counts.isna().mean() > MAX_MISSING_FRACTION,
        ExclusionReason.FEW_CASES: counts.sum() < MIN_CASES,
        ExclusionReason.CONSTANT: differences.std() < MIN_SD,
    }
    first_reasons = np.select(list(exclusion_masks.values()), [reason.value for reason in exclusion_masks], "")
    reasons = pd.Series(first_reasons, counts.columns, dtype="str")
    included = differences.loc[:, reasons == ""].T
    series = pd.DataFrame(standardize_rows(included.to_numpy()), included.index, included.columns)
    is_duplicate = _find_duplicate_rows(series.to_numpy())  # these would predict each other perfectly
    reasons[series.index[is_duplicate]] = ExclusionReason.DUPLICATE.value
    return Panel(series[~is_duplicate], reasons[reasons != ""])


def _find_duplicate_rows(series: FloatArray) -> np.ndarray:
    rounded = series.round(7) + 0.0  # the addition turns -0.0 into 0.0
    row_bytes = pd.Series([row.tobytes() for row in rounded])
    return np.asarray(row_bytes.duplicated(keep=False), bool)
