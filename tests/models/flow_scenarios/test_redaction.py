import pandas as pd
import pytest

from epicarta.models import flow_scenarios
from epicarta.models.flows import FACTORS


@pytest.mark.parametrize(("total_loss", "expected_classes"), [(0.1, [0.5, 0.2, 0, 0]), (0.0001, [0, 0, 0, 0])])
def test_shared_result_has_only_classes_of_shapley_shares(total_loss, expected_classes):
    result = flow_scenarios.Fit(
        subsets=pd.DataFrame({"brier": [0.2, 0.2 + total_loss], "brier_loss": [0, total_loss]}),
        factors=pd.DataFrame({"shapley_brier": [0.06, 0.03, 0.01, -0.01], "f1_loss": 0.1}, list(FACTORS)[:4]),
        interactions=pd.DataFrame(),
        refit_scores=pd.DataFrame(),
        lag_profiles=pd.DataFrame(),
        seed=0,
    )
    shared_result = flow_scenarios.redact_result(result, None, flow_scenarios.Thresholds())
    assert list(vars(shared_result)) == ["factors"]
    assert shared_result.factors.to_dict("list") == {"share_class": expected_classes}
    assert flow_scenarios.headline(shared_result).startswith("No factor") == (not any(expected_classes))
