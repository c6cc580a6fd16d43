"""Accuracy of the flow forecast and of the baseline rules, on simulated cities and in Hong Kong.

Brier scores are relative to that of the rule "the target had a case".
"""

import numpy as np
import pandas as pd

from benchmarks.harness import create_scratch_directory
from epicarta.data.load import load_dataset
from epicarta.models import flow_scenarios, flows
from epicarta.models.flows import Model
from epicarta.models.flows.predictors import BASELINE_RULES
from epicarta.models.flows.scoring import compute_brier_score
from epicarta.models.flows.split import TemporalSplit
from tests.support import real_data
from tests.support.cities import LINKED_COLUMNS, simulate_city, simulate_epidemic
from tests.support.factories import create_dataset

SEEDS = range(3)
CITY_PARAMETERS = {
    "spreading city": {},
    "shared risk": {"growth": 0},
    "unequal places": {"growth": 0, "size_spread": 2},
}
HONG_KONG_COLUMNS = {
    "file": "hongkong-covid/case_home_visit_pairs.csv",
    "date": "date",
    "case_id": "case_id",
    "lat": "home_lat",
    "lon": "home_lng",
    "visit_lat": "visit_lat",
    "visit_lon": "visit_lng",
}


def evaluate_forecast(dataset, settings, true_probabilities=None):
    """Return the scores on `dataset` under `settings`, by column name.

    A simulation's `true_probabilities` give the lowest expected Brier score of any forecast.
    """
    result = flows.fit(dataset, settings)
    scores = result.forecast.scores
    baseline_brier = scores.at[Model.TARGET_CASE, "brier"]
    models = {"selected": result.forecast.model, "network": Model.CNN, "perceptron": Model.PERCEPTRON}
    row = {f"F1 {name}": scores.at[model, "f1"] for name, model in models.items()}
    row["F1 best rule"] = scores["f1"][list(BASELINE_RULES)].max()
    for name, model in (models | {"logistic": Model.LOGISTIC}).items():
        row[f"Brier {name}"] = scores.at[model, "brier"] / baseline_brier
    if true_probabilities is not None:
        test_rows = result.panel.rows.iloc[TemporalSplit.from_panel(result.panel, settings).test_rows]
        probabilities = true_probabilities[result.places.index].to_numpy()[test_rows["period"], test_rows["target"]]
        row["Brier truth"] = compute_brier_score(probabilities, test_rows["flow"].to_numpy()) / baseline_brier
    ablation = flow_scenarios.run_ablation(result.panel, flow_scenarios.Settings.parse(dict(settings)))
    row["Spearman"] = ablation.refit_correlation
    return row


def evaluate_simulation(epidemic):
    """Return the scores on the simulated `epidemic`, under the default settings."""
    dataset = create_dataset(create_scratch_directory(), {"cases.csv": epidemic.cases}, cases=LINKED_COLUMNS)
    return evaluate_forecast(dataset, flows.Settings(), epidemic.true_probabilities)


def simulate_leeds(seed):
    """Return an epidemic among the commuters between the 107 zones of Leeds, drawn with `seed`."""
    directory = real_data.DATA_DIRECTORY / "leeds-commuting"
    commutes = pd.read_csv(directory / "od_data_df_medium.csv")
    zones = pd.read_csv(directory / "centroids.csv", index_col=0).set_axis(["lon", "lat"], axis="columns")
    home_indices = zones.index.get_indexer(commutes["geo_code1"]).repeat(commutes["all"])
    work_indices = zones.index.get_indexer(commutes["geo_code2"]).repeat(commutes["all"])
    return simulate_epidemic(home_indices, work_indices, zones, 72, np.random.default_rng(seed), growth=0.95)


rows = {
    (name, seed): evaluate_simulation(simulate_city(seed, **parameters))
    for name, parameters in CITY_PARAMETERS.items()
    for seed in SEEDS
}
rows["Leeds", 0] = evaluate_simulation(simulate_leeds(0))
hong_kong = load_dataset(
    real_data.write_dataset_file(create_scratch_directory(), "hong-kong", {"cases": HONG_KONG_COLUMNS})
)
rows["Hong Kong", 0] = evaluate_forecast(hong_kong, flows.Settings(start="2020-07-05", as_of="2020-09-16"))
print(pd.DataFrame(rows).T.round(3).to_string())
