"""The split of the areas into training, held-out and unreported ones."""

from enum import IntEnum, StrEnum

import numpy as np
import pandas as pd

from epicarta.models.common.kernels import IntArray

FOLD_COUNT = 3


class Role(StrEnum):
    """An area's part in a fit. An excluded area has no population, or no count yet in the initial phase."""

    TRAINING = "training"
    HELD_OUT = "held out"
    UNREPORTED = "unreported"
    EXCLUDED = "excluded"


class Fold(IntEnum):
    """The fold of an area. The paper's model validates each training fold on the other."""

    UNREPORTED = 0
    FIRST_TRAINING = 1
    HELD_OUT = 2
    SECOND_TRAINING = 3


def assign_folds(cases: pd.Series, areas: pd.DataFrame) -> IntArray:
    """Return the `Fold` of each of `areas`, given its mean `cases`, which are NaN if it does not report.

    Each group's areas are sorted by their cases and numbered 1, 2, 3, 1, ..., so the middle one of every three is held
    out. Groups of under three reporting areas are sorted together.
    """
    is_small_group = cases.groupby(areas["group"]).transform("count") < FOLD_COUNT
    ranks = cases.groupby(areas["group"].mask(is_small_group, "")).rank(method="first")
    folds = (ranks - 1) % FOLD_COUNT + 1
    return np.asarray(folds.fillna(Fold.UNREPORTED), int)


def is_training_fold(folds: IntArray) -> np.ndarray:
    """Return the mask of the `folds` that are used for training."""
    return np.isin(folds, [Fold.FIRST_TRAINING, Fold.SECOND_TRAINING])
