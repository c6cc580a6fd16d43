"""A replay as viewers receive it on a private dataset: the names of the clusters that they may see.

The history is withheld, because a threshold moved across its exact figures would reveal the counts.
"""

from dataclasses import dataclass

import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.models import hotspots
from epicarta.models.replay.analysis import Fit


@dataclass(frozen=True, eq=False)
class SharedFit:
    """The names of the drawable clusters of the as-of date."""

    names: pd.Series


def redact_result(result: Fit, dataset: Dataset, _thresholds: hotspots.Thresholds) -> SharedFit:
    """Return the allow-listed fields of `result`, a replay of `dataset`.

    Raise `ShareableError` if the wave has no whole week.
    """
    shared_latest = hotspots.redact_result(result.latest, dataset, hotspots.Thresholds())
    return SharedFit(names=result.names[shared_latest.get_metrics()["is_drawable"]])
