"""Refit the two neural models of the flow forecast for each lag and split."""

from dataclasses import dataclass
from itertools import product

import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.data.errors import InputError
from epicarta.models.common.progress import ProgressCallback, ignore_progress
from epicarta.models.flows import Settings
from epicarta.models.flows.analysis import load_forecast_panel
from epicarta.models.flows.predictors import NEURAL_MODELS
from epicarta.models.flows.scoring import Scores, refit_and_score
from epicarta.models.flows.split import TemporalSplit

LAGS = range(3, 11)  # periods
TRAINING_FRACTIONS = (0.7, 0.75, 0.8)


@dataclass(frozen=True, eq=False)
class Fit:
    """The result of `fit`."""

    scores: pd.DataFrame  # by model, split and lag: f1 and brier on the test periods
    seed: int


def fit(dataset: Dataset, settings: Settings | None = None, progress: ProgressCallback = ignore_progress) -> Fit:
    """Return the test scores on `dataset` for each grid cell, with the other `settings` fixed, reporting to `progress`.

    A cell with too little data is omitted. Raise `InputError` if `settings` themselves give no forecast.
    """
    settings = settings or Settings()
    panel = load_forecast_panel(dataset, settings, progress)
    cells = list(product(TRAINING_FRACTIONS, LAGS))
    scores: dict[tuple[str, float, int], Scores] = {}
    for cell_index, (training_fraction, lag) in enumerate(cells):
        progress(0.2 + 0.8 * cell_index / len(cells), f"Training on {training_fraction:.0%} of the days")
        cell_settings = settings.model_copy(update={"split": training_fraction, "lag_days": lag * panel.period_days})
        try:
            split = TemporalSplit.from_panel(panel, cell_settings)
        except InputError:
            continue
        for model in NEURAL_MODELS:
            scores[model.value, training_fraction, lag] = refit_and_score(model, panel, split, cell_settings)
    index = pd.MultiIndex.from_tuples(scores, names=["model", "split", "lag"])
    return Fit(pd.DataFrame(scores.values(), index, Scores._fields).sort_index(), settings.seed)
