"""The accuracy tables of docs/prediction.md: held-out areas, and the forecast's backtests."""

from dataclasses import replace
from datetime import date
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.harness import create_scratch_directory
from epicarta.data.load import load_dataset
from epicarta.models import forecast, prediction
from epicarta.models.prediction import ALL_AREAS, Method
from tests.support import real_data

US_START = date(2020, 9, 11)
US_AS_OF = date(2021, 3, 21)
MODEL_VARIANTS = [("pooled", "covariates"), ("paper", "covariates"), ("paper", "topics")]
DENGUE_AS_OF_DATES = {"tainan": ["2015-09-15", "2015-12-15", "2023-10-15"], "kaohsiung": ["2014-12-01", "2015-11-01"]}


def load_real_dataset(name):
    """Return the dataset `name` of `real_data.SPECS`."""
    return load_dataset(real_data.write_dataset_file(create_scratch_directory(), name))


def print_held_out_scores(counties, outcome, phase):
    """Print the scores of each model variant and baseline on `counties`, for one `outcome` and `phase`."""
    rows = {}
    for model, features in MODEL_VARIANTS:
        settings = prediction.Settings(outcome=outcome, phase=phase, model=model, features=features, start=US_START)
        result = prediction.fit(counties, settings)
        state_scores = result.scores.drop(ALL_AREAS, level="group").xs(Method.MODEL, level="method")
        state_medians = state_scores[["count_pcc", "count_r2"]].median().add_prefix("state_")
        rows[f"{model}, {features}"] = pd.concat([result.scores.loc[ALL_AREAS, Method.MODEL], state_medians])
        if (model, features) == ("paper", "covariates"):
            print(f"\n{outcome}, {phase}; most selected: {', '.join(result.features.index[:4])}")
    baseline_scores = result.scores.loc[ALL_AREAS].drop(Method.MODEL)
    table = pd.concat([pd.DataFrame(rows).T, baseline_scores])
    print(table.drop(columns=["rate_pcc", "rate_r2", "count_nrmse"]).round(3).to_string(), flush=True)


def print_dengue_scores():
    """Print the gain and R² of the pooled model in each dengue season."""
    for city, as_of_dates in DENGUE_AS_OF_DATES.items():
        dataset = load_real_dataset(city)
        for as_of in as_of_dates:
            result = prediction.fit(dataset, prediction.Settings(as_of=as_of))
            r2_by_method = result.scores.loc[ALL_AREAS, "rate_r2"].round(2).to_dict()
            print(f"{city} to {as_of}: gain {result.gain:+.0%}; R² {r2_by_method}")


def print_backtest_scores(counties):
    """Print the relative interval score by horizon, and the coverage, on `counties` and the German datasets."""
    districts = load_real_dataset("districts")
    counties_without_features = replace(
        counties, areas=counties.areas.assign(population=np.nan), covariates=counties.covariates.iloc[:, :0]
    )
    backtests = {
        "US cases": (counties, {}),
        "US cases, no population": (counties_without_features, {}),
        "US deaths": (counties, {"outcome": "deaths"}),
        "US cases, the paper's model": (counties, {"model": "paper"}),
        "Germany to June 2021": (districts, {"as_of": "2021-06-06"}),
        "Germany to June 2022": (districts, {"as_of": "2022-06-05"}),
        "flu": (load_real_dataset("flu"), {}),
    }
    for name, (dataset, settings) in backtests.items():
        result = forecast.fit(dataset, forecast.Settings(backtest_weeks=50, **settings))
        scores = forecast.summarize_backtest(result, "horizon")
        print(
            name, scores["relative_wis"].round(2).tolist(), f"80% band: {scores.at[1, 'coverage_80']:.0%}", flush=True
        )


def run_benchmark():
    """Print every table."""
    counties = load_real_dataset("states").select(US_AS_OF)
    for outcome, phase in product(("cases", "deaths"), ("initial", "dates")):
        print_held_out_scores(counties, outcome, phase)
    print_dengue_scores()
    print_backtest_scores(counties)


if __name__ == "__main__":
    run_benchmark()
