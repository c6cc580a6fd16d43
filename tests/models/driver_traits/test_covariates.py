import numpy as np
import pandas as pd

from epicarta.models.driver_traits.covariates import prune_covariates


def test_prune_covariates_drops_uninformative_and_merges_correlated_columns():
    first, second, noise = np.random.default_rng(0).normal(size=(3, 60))
    columns = {
        "first": first,
        "correlated": noise / 10 - first,
        "second": second,
        "constant": [1] + [0] * 59,
        "incomplete": [*noise[:20], *[None] * 40],
    }
    pruned = prune_covariates(pd.DataFrame(columns))
    assert pruned.table.shape[1] == 2
    assert pruned.dropped_names == ["constant", "incomplete"]
    assert pruned.correlated_names["second"] == ""
    assert {pruned.table.columns[0], pruned.correlated_names.iloc[0]} == {"first", "correlated"}
