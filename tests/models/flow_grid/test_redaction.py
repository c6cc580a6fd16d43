import pandas as pd

from epicarta.models import flow_grid


def test_shared_result_has_only_class_of_median_f1():
    index = pd.MultiIndex.from_product([["perceptron"], [0.75], [3, 5, 7]], names=["model", "split", "lag"])
    scores = pd.DataFrame({"f1": [0.6, 0.81, 0.9], "brier": 0.1, "test_row_count": 3}, index)
    shared_result = flow_grid.redact_result(flow_grid.Fit(scores, seed=0), None, flow_grid.Thresholds())
    assert list(vars(shared_result)) == ["scores"]
    assert shared_result.scores.to_dict("list") == {"f1_class": [0.7]}
