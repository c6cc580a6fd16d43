"""The median of the paper's forecast: its Gaussian process for each group, extrapolated to the next weeks."""

from datetime import date

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.data.weeks import DAYS_PER_WEEK
from epicarta.models import runner
from epicarta.models.common import geography
from epicarta.models.common.kernels import FloatArray, IntArray
from epicarta.models.common.progress import ProgressCallback
from epicarta.models.common.rates import compute_count_factors
from epicarta.models.forecast.settings import HORIZONS, Settings
from epicarta.models.forecast.vintages import Vintages
from epicarta.models.prediction.paper import (
    GroupSelections,
    extrapolate_rates,
    partition_areas,
    select_forecast_features,
)

TRAINING_WEEKS = 52
BLOCK_WEEKS = 13  # features are selected once for each block of this many origins


def predict_medians(vintages: Vintages, origins: IntArray, progress: ProgressCallback) -> list[FloatArray]:
    """Return the median counts (horizons, areas) from each of `origins`, or NaN where nothing was known yet.

    Each block of origins is a cached fit of the dataset of `vintages`, and reports to `progress`.
    """
    dataset = vintages.dataset
    is_block_end = origins // vintages.latest.periods_per_week % BLOCK_WEEKS == BLOCK_WEEKS - 1
    is_block_end[-1] = True
    dates = [
        vintages.get_as_of(origin) for origin in origins[is_block_end & (origins >= vintages.first_testable_origin)]
    ]
    step = "Choosing features for each group"
    blocks = runner.run_over_dates(fit_block, dataset, vintages.settings, dates, progress, step)
    medians_by_date = {as_of: medians for block in blocks for as_of, medians in block.items()}
    tables = (medians_by_date.get(vintages.get_as_of(origin), pd.DataFrame()) for origin in origins)
    return [table.reindex(index=HORIZONS, columns=dataset.areas.index).to_numpy(float) for table in tables]


def fit_block(dataset: Dataset, settings: Settings, _progress: ProgressCallback) -> dict[date, pd.DataFrame]:
    """Return the median counts, horizons by areas, as of each week of the block of `dataset` up to `settings.as_of`.

    The features are selected at the first origin of the block.
    """
    dataset = dataset.select(settings.as_of)
    vintages = Vintages.from_dataset(dataset, settings)
    population = vintages.latest.population
    features = geography.build_feature_table(dataset)
    areas = dataset.areas.assign(population=population)
    week_length = vintages.latest.periods_per_week
    period_days = DAYS_PER_WEEK // week_length  # the kernel treats a fortnight or a month as a week
    last_origin = vintages.last_origin
    origins = last_origin - week_length * np.arange(last_origin // week_length % BLOCK_WEEKS + 1)[::-1]
    selections: GroupSelections = []
    medians = {}
    for vintage in filter(None, map(vintages.select_vintage, origins)):
        source = vintage.rates
        rates = source.compute_mean_rates(source.get_counts(vintage.origin, TRAINING_WEEKS * week_length)).T
        days = np.arange(0, rates.shape[1] * period_days, period_days, dtype=float)
        if not selections:
            selections = [
                (rows, select_forecast_features(rates[rows], days, areas.iloc[rows], features.iloc[rows]))
                for rows in partition_areas(areas, np.ones(len(areas), bool))
            ]
        future_days = days[-1] + source.incomplete_period_count * period_days + 7.0 * np.array(HORIZONS)
        future_rates = extrapolate_rates(rates, days, future_days, selections)
        counts = future_rates.T * compute_count_factors(population, source.events.period)
        medians[vintages.get_as_of(vintage.origin)] = pd.DataFrame(counts, HORIZONS, areas.index)
    return medians
