import pytest

from epicarta.data.load import load_dataset
from epicarta.models import flows, runner
from epicarta.models.flows.predictors import NEURAL_MODELS
from tests.support.cities import write_small_city
from tests.support.flow_datasets import run_reduced_grid


@pytest.mark.slow
def test_grid_reproduces_forecast_scores_only_at_default_lag(tmp_path):
    dataset = load_dataset(write_small_city(tmp_path).path)
    forecast_briers = runner.run(flows.fit, dataset, flows.Settings()).forecast.scores["brier"]
    grid_briers = run_reduced_grid(dataset).scores["brier"]
    for model in NEURAL_MODELS:
        assert grid_briers[model, 0.75, 7] == pytest.approx(forecast_briers[model])
        assert grid_briers[model, 0.75, 3] != grid_briers[model, 0.75, 7]
