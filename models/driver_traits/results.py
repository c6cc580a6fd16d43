"""The result of a driver-traits fit."""

from dataclasses import dataclass

import pandas as pd

from epicarta.models.common.kernels import FloatArray

TOP_COVARIATE_COUNT = 30


@dataclass(frozen=True, eq=False)
class BaseFit:
    """The fields that `Fit` and `SharedFit` have in common."""

    importance: pd.DataFrame  # by covariate, in rank order
    auc: float  # out of bag
    auc_sd: float  # between forests
    null_aucs: FloatArray  # one for each permutation of the labels
    p_value: float
    roc: pd.DataFrame  # false_positive_rate and true_positive_rate
    cutoff: float  # the fraction of votes that maximizes Youden's index
    confusion: pd.DataFrame  # true class by predicted class, at `cutoff`
    tree_count: int


@dataclass(frozen=True, eq=False)
class Fit(BaseFit):
    """The covariates that distinguish dominant areas from followers, and how well they do."""

    mtry: int  # the number of covariates tried at each split
    dropped_covariates: list[str]  # nearly constant or mostly missing
    seed: int
