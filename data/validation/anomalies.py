"""Detection of reporting artefacts in counts: backlogs, and areas that stopped reporting."""

import numpy as np
import pandas as pd

WINDOW_DAYS = 14
MIN_BACKLOG_CASES = 30
BACKLOG_FACTOR = 4
MIN_SILENT_DAYS = 7
SILENT_EXPECTED_CASES = 30


def find_backlogs(counts: pd.DataFrame, period_days: int) -> pd.DataFrame:
    """Return `date`, `area` and `cases` of each count that is several times any other within two weeks of it.

    `counts` is periods of `period_days` by areas, and the largest backlog comes first. An area that always reports
    once a week is compared with its other weekly reports, and so has no backlog.
    """
    values = np.nan_to_num(counts.to_numpy())
    radius = max(WINDOW_DAYS // period_days, 3)
    padded = np.pad(values, ((radius, radius), (0, 0)))
    neighbour_max = np.zeros_like(values)
    for offset in range(2 * radius + 1):
        if offset != radius:
            np.maximum(neighbour_max, padded[offset : offset + len(values)], out=neighbour_max)
    is_backlog = (values >= MIN_BACKLOG_CASES) & (values > BACKLOG_FACTOR * neighbour_max) & (len(values) > radius)
    period_indices, area_indices = np.nonzero(is_backlog)
    backlogs = pd.DataFrame(
        {"date": counts.index[period_indices], "area": counts.columns[area_indices], "cases": values[is_backlog]}
    )
    return backlogs.sort_values("cases", ascending=False, kind="stable")


def find_silent_areas(counts: pd.DataFrame, period_days: int) -> pd.Series:
    """Return the date of the last case of each high-count area that has had none since, while other areas have.

    `counts` is periods of `period_days` by areas.
    """
    values = np.nan_to_num(counts.to_numpy())
    if not values.size:
        return pd.Series([], dtype="datetime64[s]")
    window_periods = max(WINDOW_DAYS // period_days, 2)
    last_case_periods = len(values) - 1 - (values[::-1] > 0).argmax(axis=0)
    silence_starts = last_case_periods + 1
    window_starts = np.maximum(silence_starts - window_periods, 0)
    window_stops = np.minimum(silence_starts + window_periods, len(values))

    area_totals = np.pad(values.cumsum(axis=0), ((1, 0), (0, 0)))
    overall_totals = area_totals.sum(axis=1)
    area_indices = np.arange(values.shape[1])
    area_cases_before = area_totals[silence_starts, area_indices] - area_totals[window_starts, area_indices]
    other_cases_before = overall_totals[silence_starts] - overall_totals[window_starts] - area_cases_before
    other_cases_after = overall_totals[window_stops] - overall_totals[silence_starts]
    # The area's cases in the following window if its share of all cases had stayed constant.
    expected_cases = area_cases_before * other_cases_after / np.maximum(other_cases_before, 1)

    silent_days = (len(values) - silence_starts) * period_days
    has_enough_cases = np.minimum(area_cases_before, expected_cases) >= SILENT_EXPECTED_CASES
    is_silent = (silent_days >= MIN_SILENT_DAYS) & has_enough_cases
    return pd.Series(counts.index[last_case_periods[is_silent]], counts.columns[is_silent])
