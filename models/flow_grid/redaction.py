"""The shared view of the grid of lags and splits."""

from dataclasses import dataclass

import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.models.common.settings import NoThresholds
from epicarta.models.disclosure import floor_to_class
from epicarta.models.flow_grid.analysis import Fit
from epicarta.models.flows import SCORE_BREAKS


@dataclass(frozen=True, eq=False)
class SharedFit:
    """What a viewer of a private dataset may see of a `Fit`."""

    scores: pd.DataFrame  # by model and split: f1_class, the lower bound in SCORE_BREAKS of the median over the lags


def redact_result(result: Fit, _dataset: Dataset, _thresholds: NoThresholds) -> SharedFit:
    """Return the classes of the F1 scores of `result`. Lags differ by less than a class, so they are pooled."""
    median_scores = result.scores["f1"].groupby(["model", "split"]).median()
    return SharedFit(scores=floor_to_class(median_scores, SCORE_BREAKS).to_frame("f1_class"))
