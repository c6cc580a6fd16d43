import pytest

from epicarta.models import flow_scenarios
from epicarta.models.flows.movement import trace_movement
from epicarta.models.flows.panel import build_panel
from tests.support.cities import LINKED_COLUMNS, simulate_city
from tests.support.factories import create_dataset


@pytest.mark.slow
def test_masked_network_ranks_subsets_as_refits_do(tmp_path, monkeypatch):
    """With 300 places or fewer, the refits are so noisy that the correlation passes 0.85 only for some seeds."""
    monkeypatch.setattr(flow_scenarios.analysis, "MAX_TEST_ROWS", 2000)
    monkeypatch.setattr(flow_scenarios.analysis, "MAX_VALIDATION_ROWS", 500)
    settings = flow_scenarios.Settings(refits=8)
    cases = simulate_city(place_count=500, growth=0).cases
    movement = trace_movement(create_dataset(tmp_path, {"cases.csv": cases}, cases=LINKED_COLUMNS), settings)
    panel = build_panel(movement, first_period=0, period_days=1, incomplete_period_count=0)

    result = flow_scenarios.run_ablation(panel, settings)

    assert len(result.subsets) == 8192
    assert result.refit_correlation >= 0.85
    # This city has no triangles, and no transmission between neighbouring places.
    shapley_values = result.factors["shapley_brier"]
    assert shapley_values["cases"] > 4 * max(shapley_values["neighbours"], shapley_values["clustering"], 0)
    assert shapley_values.sum() == pytest.approx(result.subsets["brier_loss"].iloc[-1])
    assert (result.lag_profiles.loc["flow", "flow"] > result.lag_profiles.loc["no flow", "flow"]).all()
    scenarios = flow_scenarios.outputs(result, flow_scenarios.Thresholds()).tables["scenarios"]
    assert scenarios.at[0b101, "removed"] == "cases degree"
