"""The selection and imputation of the covariates that the forests use."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from epicarta.data.errors import InputError

MAX_MISSING_FRACTION = 0.3
MAX_CONSTANT_FRACTION = 0.95  # of the areas whose value equals the median
MAX_CORRELATION = 0.85


class PrunedCovariates(NamedTuple):
    """The result of `prune_covariates`."""

    table: pd.DataFrame  # the retained covariates, with missing values imputed by the median
    correlated_names: pd.Series  # for each of them, the names of those that it represents, joined by "; "
    dropped_names: list[str]  # nearly constant or mostly missing


def prune_covariates(covariates: pd.DataFrame) -> PrunedCovariates:
    """Return the informative columns of `covariates`, with one representative of each correlated group.

    Raise `InputError` if no column is informative.
    """
    imputed = covariates.fillna(covariates.median())
    constant_fraction = imputed.eq(imputed.median()).mean()
    is_informative = (covariates.isna().mean() <= MAX_MISSING_FRACTION) & (constant_fraction < MAX_CONSTANT_FRACTION)
    if not is_informative.any():
        raise InputError("Every covariate is nearly constant or mostly missing. Add some that differ between areas.")
    imputed = imputed.loc[:, is_informative]
    correlated_names = _group_correlated_columns(imputed)
    retained_names = imputed.columns[imputed.columns.isin(correlated_names)]
    return PrunedCovariates(
        table=imputed[retained_names],
        correlated_names=pd.Series(correlated_names)[retained_names],
        dropped_names=list(is_informative.index[~is_informative]),
    )


def _group_correlated_columns(table: pd.DataFrame) -> dict[str, str]:
    """Return the other members of each group by its representative, chosen by the lowest mean correlation."""
    correlation = np.abs(np.atleast_2d(np.corrcoef(table.to_numpy(float).T)))
    is_ungrouped = np.ones(len(correlation), bool)
    groups = {}
    for column_index in np.argsort(correlation.mean(axis=0).round(12), kind="stable"):
        if is_ungrouped[column_index]:
            is_ungrouped[column_index] = False
            is_member = is_ungrouped & (correlation[column_index] > MAX_CORRELATION)
            is_ungrouped &= ~is_member
            groups[table.columns[column_index]] = "; ".join(table.columns[is_member])
    return groups
