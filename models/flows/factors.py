"""The input factors of the forecast, and their layout in the channels of a neural network's input."""

import numpy as np

from epicarta.models.flows.metrics import METRICS
from epicarta.models.flows.settings import FactorSet

PLACE_FACTORS = {"cases": "Cases at both ends", "neighbours": "Cases at neighbours", **METRICS}
PAIR_FACTORS = {"flow": "Earlier flow", "path": "Shortest path length", "infectious": "Infectious cases"}
FACTORS = PLACE_FACTORS | PAIR_FACTORS

# The index in FACTORS of each channel: the source's place factors, the target's, and then the pair factors.
CHANNEL_FACTORS = np.concatenate([np.arange(len(PLACE_FACTORS)), np.arange(len(FACTORS))])
TARGET_CASES_CHANNEL = len(PLACE_FACTORS)
FLOW_CHANNEL = 2 * len(PLACE_FACTORS)


def get_factor_names(factor_set: FactorSet) -> list[str]:
    """Return the keys of `FACTORS` that belong to `factor_set`. They are always a prefix of those keys."""
    names = list(FACTORS)
    return names if factor_set is FactorSet.EXTENDED else names[:-1]
