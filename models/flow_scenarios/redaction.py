"""The shared view of the factor ablation."""

from dataclasses import dataclass

import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.models.disclosure import floor_to_class
from epicarta.models.flow_scenarios.analysis import Fit
from epicarta.models.flow_scenarios.settings import Thresholds

SHARE_BREAKS = (0, 0.2, 0.5)


@dataclass(frozen=True, eq=False)
class SharedFit:
    """What a viewer of a private dataset may see of a `Fit`."""

    factors: pd.DataFrame  # by factor: share_class, the lower bound in SHARE_BREAKS of its share of the Brier loss


def redact_result(result: Fit, _dataset: Dataset, _thresholds: Thresholds) -> SharedFit:
    """Return the class of each factor's share of the Shapley values of `result`: 0 for all if none matters."""
    shapley_values = result.factors["shapley_brier"].clip(lower=0)
    shares = shapley_values / shapley_values.sum() if result.has_useful_factor else shapley_values * 0
    return SharedFit(factors=floor_to_class(shares, SHARE_BREAKS).to_frame("share_class"))
