"""Small datasets and reduced fits for the flows tests."""

import pandas as pd
import pytest

from epicarta.models import flow_grid, flow_scenarios, flows, runner
from tests.support.cities import LINKED_COLUMNS
from tests.support.factories import BOUNDARIES, COUNTS, MONDAY, build_square_boundaries, create_dataset

ID_COLUMNS = {"file": "cases.csv", "date": "date", "date_type": "report", "home": "home", "visit": "visit"}
FLOW_COLUMNS = {"file": "flows.csv", "date": "date", "source": "from", "target": "to", "count": "n"}


def build_dated_table(rows, columns, period_days=1):
    """Return a table of `rows`, each a period of `period_days` from `MONDAY` and then the values of `columns`."""
    table = pd.DataFrame(rows, columns=["date", *columns])
    return table.assign(date=MONDAY + pd.to_timedelta(table["date"] * period_days, "D"))


def extract_output_flows(result, period_days=1):
    """Return the cases in flows.csv of `result`, by (period of `period_days` from `MONDAY`, source, target)."""
    table = flows.outputs(result, flows.Thresholds()).tables["flows"]
    return {
        ((date - MONDAY).days // period_days, source, target): case_count
        for date, source, target, case_count in table.itertuples()
    }


def create_flow_table_dataset(directory):
    """Return a public dataset in `directory`, whose flows have repeated, zero, suppressed and self-loop rows."""
    flow_rows = [
        (-1, "D", "A", 1),
        (1, "A", "B", 5),
        (1, "A", "B", 2),
        (2, "B", "C", 3),
        (2, "C", "D", 9),
        (3, "C", "D", 4),
        (3, "A", "C", 0),
        (3, "B", "C", "<5"),
        (3, "A", "A", 8),
    ]
    files = {
        "areas.geojson": build_square_boundaries("ABCD"),
        "cases.csv": build_dated_table([(0, "A", 3), (3, "B", 1)], ["area", "n"]),
        "flows.csv": build_dated_table(flow_rows, ["from", "to", "n"]),
    }
    return create_dataset(directory, files, cases=COUNTS, flows=FLOW_COLUMNS, boundaries=BOUNDARIES, public=True)


def create_household_dataset(directory, **spec):
    """Return a dataset in `directory` with the extra keys `spec`, in which cases begin on 20 consecutive days.

    Area A has a household of 6 cases and a block of 40. All of them work at one place in area C.
    """
    household_rows = [(day, "7 Elm St", 50.0123 + day / 1e4, 10.0123) for day in range(6)]
    block_rows = [(index // 2, "2 Oak St", 50.07, 10.07) for index in range(40)]
    cases = build_dated_table(household_rows + block_rows, ["home", "lat", "lon"])
    files = {
        "areas.geojson": build_square_boundaries("ABCD"),
        "cases.csv": cases.assign(visit="Mill", visit_lat=50.05, visit_lon=10.25),
    }
    return create_dataset(directory, files, cases=LINKED_COLUMNS, boundaries=BOUNDARIES, **spec)


def run_reduced_grid(dataset):
    """Return the grid of `dataset` for lags 3 and 7 at the default split. It is cached under the full grid's key."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(flow_grid.analysis, "LAGS", (3, 7))
        patch.setattr(flow_grid.analysis, "TRAINING_FRACTIONS", (0.75,))
        return runner.run(flow_grid.fit, dataset, flow_grid.Settings())


def run_reduced_scenarios(dataset):
    """Return a fast, imprecise ablation of `dataset`: it has 3 refits, little training and few scored rows."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(flow_scenarios.analysis, "STEP_MULTIPLIER", 1)
        patch.setattr(flow_scenarios.analysis, "MAX_TEST_ROWS", 200)
        patch.setattr(flow_scenarios.analysis, "MAX_VALIDATION_ROWS", 50)
        return runner.run(flow_scenarios.fit, dataset, flow_scenarios.Settings(refits=3))
