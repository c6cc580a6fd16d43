"""The table of areas at one horizon and incidence threshold."""

import numpy as np
import pandas as pd

from epicarta.models.forecast.analysis import BaseFit, Fit

LIKELY_PROBABILITY = 0.5
MIN_RESOLVED_PROBABILITY = 0.05  # the quantiles cannot distinguish a smaller probability from zero
MIN_RELATIVE_CHANGE = 0.1  # from the last week, for an area to count as rising or falling
RANKING_LENGTH = 10


def build_area_table(result: BaseFit, horizon: int, verdicts: pd.DataFrame) -> pd.DataFrame:
    """Return the counts of each area of `result` at `horizon`, with its `verdicts` from `compute_verdicts`."""
    median = result.get_quantile(0.5)[horizon - 1]
    return result.areas.assign(
        last_week=result.history.iloc[-1],
        median=median,
        lower=result.get_quantile(0.1)[horizon - 1],
        upper=result.get_quantile(0.9)[horizon - 1],
        rate=median / result.counts_per_rate,
        probability=verdicts["probability"],
        last_week_reported=result.reported_history.iloc[-1],
        trend=verdicts["trend"],
        rank=verdicts["rank"],
    )


def compute_verdicts(result: Fit, horizon: int, incidence: float, is_shown: np.ndarray | bool = True) -> pd.DataFrame:
    """Return the `probability`, `trend` and `rank` of the areas where `is_shown`, and otherwise NaN.

    The probability is that of exceeding `incidence` at `horizon`. The trend is 1 for a rise, -1 for a fall, or 0. The
    first `RANKING_LENGTH` areas by probability, then by rate, have a rank.
    """
    counts_per_rate = result.counts_per_rate
    threshold_counts = incidence * counts_per_rate.to_numpy()
    median = pd.Series(np.where(is_shown, result.get_quantile(0.5)[horizon - 1], np.nan), result.areas.index)
    rates = median / counts_per_rate
    # The probability is taken midway between the levels of the two quantiles that enclose the threshold.
    level_bounds = np.r_[0, result.levels, 1]
    below_counts = (result.quantiles[horizon - 1] <= threshold_counts[:, None]).sum(axis=1)
    probabilities = 1 - (level_bounds[below_counts] + level_bounds[below_counts + 1]) / 2
    probabilities = pd.Series(probabilities, rates.index).where(rates.notna())

    last_week = result.history.iloc[-1]
    # The floor on the denominator makes a change of one case or less count as none.
    relative_changes = (median - last_week) / last_week.clip(lower=1 / MIN_RELATIVE_CHANGE)
    trends = np.sign(relative_changes).mask(relative_changes.abs() <= MIN_RELATIVE_CHANGE, 0)

    candidates = pd.DataFrame({"probability": probabilities, "rate": rates})[probabilities >= MIN_RESOLVED_PROBABILITY]
    ranked_areas = candidates.nlargest(RANKING_LENGTH, ["probability", "rate"]).index
    columns = {
        "probability": probabilities,
        "trend": trends,
        "rank": pd.Series(np.arange(1, len(ranked_areas) + 1), ranked_areas, float),
    }
    return pd.DataFrame(columns, rates.index)
