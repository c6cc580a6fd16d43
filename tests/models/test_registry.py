"""Every registered analysis on small, degenerate datasets: it runs, or raises a message for the user."""

import re

import numpy as np
import pandas as pd
import pytest

from epicarta.data.errors import InputError
from epicarta.data.period import Period
from epicarta.models.disclosure.redaction import redact_fit
from epicarta.models.registry import ANALYSES, find_missing_inputs
from tests.support.factories import MONDAY, POINTS, create_dataset
from tests.support.landscapes import create_landscape_dataset, simulate_landscape
from tests.support.periods import create_period_dataset, simulate_seasonal_counts

AREA_TABLE, DAILY_COUNTS = simulate_landscape(area_count=16, day_count=70)
WEEKLY_COUNTS = DAILY_COUNTS.resample("W").sum()
SPARSE_DATES = MONDAY + pd.to_timedelta([0, 20, 45, 46, 90, 130], "D")
SPARSE_POINTS = pd.DataFrame({"date": SPARSE_DATES, "lat": np.linspace(50, 50.5, 6), "lon": 10.0})


def create_table_dataset(directory, counts):
    return create_landscape_dataset(directory, AREA_TABLE.head(counts.shape[1]), counts)


def create_unlocated_dataset(directory):
    cases = pd.DataFrame({"date": DAILY_COUNTS.index.repeat(3)})
    return create_dataset(directory, {"cases.csv": cases}, cases={"file": "cases.csv", "date": "date"})


def create_long_period_dataset(directory, period):
    return create_period_dataset(directory, period, simulate_seasonal_counts(period, year_count=1))


DATASET_FACTORIES = {
    "sparse points": lambda directory: create_dataset(directory, {"cases.csv": SPARSE_POINTS}, cases=POINTS),
    "no location": create_unlocated_dataset,
    "constant counts": lambda directory: create_table_dataset(directory, DAILY_COUNTS * 0 + 3),
    "all zeros": lambda directory: create_table_dataset(directory, WEEKLY_COUNTS * 0),
    "one area": lambda directory: create_table_dataset(directory, DAILY_COUNTS.iloc[:, :1]),
    "one period": lambda directory: create_table_dataset(directory, DAILY_COUNTS.head(1)),
    "monthly": lambda directory: create_long_period_dataset(directory, Period.MONTH),
}


@pytest.fixture(scope="module", params=DATASET_FACTORIES)
def dataset(request, tmp_path_factory):
    return DATASET_FACTORIES[request.param](tmp_path_factory.mktemp("degenerate"))


@pytest.mark.slow
@pytest.mark.parametrize("spec", ANALYSES, ids=lambda spec: spec.name)
def test_analysis_runs_or_raises_input_error(dataset, spec, tmp_path):
    module = spec.load_module()
    thresholds = module.Thresholds()
    try:
        result = module.fit(dataset, module.Settings())
        outputs = [module.outputs(result, thresholds)]
        outputs.append(module.outputs(redact_fit(spec, result, dataset, thresholds), thresholds))
    except InputError as error:
        assert str(error).endswith(".")  # noqa: PT017 (an error is only one of the valid outcomes)
        return
    assert spec.find_missing_input(dataset) is None
    for output in outputs:
        assert not re.search(r"\b(nan|inf)\b", " ".join([output.headline, *output.caveats]), re.IGNORECASE)
    outputs[0].write(tmp_path, dataset)


@pytest.mark.parametrize("period", [Period.FORTNIGHT, Period.MONTH])
def test_only_analyses_of_daily_dynamics_require_finer_dates(tmp_path, period):
    messages = find_missing_inputs(create_long_period_dataset(tmp_path, period))
    refused_names = {name for name, message in messages.items() if message and "needs finer dates" in message}
    assert refused_names == {"dominance", "driver-traits", "flows"}
