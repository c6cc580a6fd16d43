"""Rows that are reported after the as-of date change no output of any analysis."""

import numpy as np
import pandas as pd
import pytest

from epicarta.models import dominance, flow_grid, flow_scenarios, replay, runner
from epicarta.models.deviants import comparison
from epicarta.models.driver_traits import forests
from epicarta.models.flows import neural
from epicarta.models.prediction import prior
from epicarta.models.registry import ANALYSES
from tests.support.cities import LINKED_COLUMNS
from tests.support.factories import BOUNDARIES, MONDAY, POINTS, build_square_boundaries, create_dataset

AS_OF = MONDAY + pd.Timedelta(days=69)
DAY_COUNT = 84
AREA_KEYS = [f"A{index:02}" for index in range(24)]
LEADER_COUNT = 8
PLACES_PER_AREA = 2
CHEAP_SETTINGS = {
    "hotspots": {"clusters": 6},
    "replay": {"clusters": 6},
    "signals": {"replications": 99},
    "dominance": {"lag_days": 2},
    "driver-traits": {"lag_days": 2, "cut": 1e-3, "stability": 0},
    "prediction": {"start": "2021-04-15"},
    "deviants": {"min_cases": 1},
    "flow-scenarios": {"refits": 0},
}
REDUCED_SIZES = [
    (flow_grid.analysis, "LAGS", (3,)),
    (flow_grid.analysis, "TRAINING_FRACTIONS", (0.75,)),
    (flow_scenarios.analysis, "STEP_MULTIPLIER", 1),
    (flow_scenarios.analysis, "MAX_TEST_ROWS", 20),
    (flow_scenarios.analysis, "MAX_VALIDATION_ROWS", 10),
    (replay.analysis, "REPLAY_WEEK_COUNT", 4),
    (prior, "MAX_ITERATIONS", 2),
    (neural, "MIN_STEP_COUNT", 21),
    (neural, "MAX_STEP_COUNT", 21),
    (dominance.analysis, "SHIFT_COUNT", 2),
    (dominance.analysis, "RESAMPLE_COUNT", 2),
    (forests, "MAX_FOREST_COUNT", 8),
    (forests, "PERMUTATION_COUNT", 2),
    (forests, "REPEAT_COUNT", 1),
    (forests, "TREES_PER_FOREST", 10),
    (forests, "TREES_PER_FOLD", 5),
    (comparison, "TREE_COUNT", 10),
    (comparison, "MAX_IMPORTANCE_TREE_COUNT", 10),
]


def simulate_cases(rng):
    """Return a line list with a home, a workplace and a report date. The first areas lead the others by a day."""
    leader_rates = rng.lognormal(0.5, 0.9, (DAY_COUNT + 1, LEADER_COUNT))
    area_rates = np.hstack([leader_rates[1:], leader_rates[:-1], leader_rates[:-1]])
    place_counts = rng.poisson(area_rates.repeat(PLACES_PER_AREA, axis=1))
    place_count = place_counts.shape[1]
    days, homes = np.divmod(np.arange(place_counts.size).repeat(place_counts.ravel()), place_count)
    visits = (homes + rng.integers(1, 4, len(homes))) % place_count
    place_longitudes = 10 + (np.arange(place_count) + 0.5) * 0.1 / PLACES_PER_AREA
    columns = {
        "date": MONDAY + pd.to_timedelta(days, "D"),
        "reported": MONDAY + pd.to_timedelta(days + rng.poisson(2, len(days)), "D"),
        "home": [f"H{home}" for home in homes],
        "lat": 50.03 + rng.normal(0, 0.003, len(days)),
        "lon": place_longitudes[homes] + rng.normal(0, 0.003, len(days)),
        "visit": [f"W{visit}" for visit in visits],
        "visit_lat": 50.07,
        "visit_lon": place_longitudes[visits],
    }
    return pd.DataFrame(columns)


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    """The dataset of the whole files, and that of the same files cut to the rows reported by `AS_OF`."""
    rng = np.random.default_rng(0)
    cases = simulate_cases(rng)
    tables = {"cases.csv": cases, "deaths.csv": cases.iloc[::5]}
    for table in tables.values():
        assert (table.loc[table["reported"] > AS_OF, "date"] <= AS_OF).sum() >= 20
    areas = pd.DataFrame(rng.random((len(AREA_KEYS), 3)), columns=["age", "income", "crowding"])
    areas = areas.assign(area=AREA_KEYS, people=10_000, state=np.repeat(["West", "East"], len(AREA_KEYS) // 2))
    area_files = {"areas.csv": areas, "areas.geojson": build_square_boundaries(AREA_KEYS)}
    spec = {
        "name": "Strip",
        "serial_mean": 4.7,
        "serial_sd": 2.9,
        "cases": LINKED_COLUMNS | {"report_date": "reported"},
        "deaths": POINTS | {"file": "deaths.csv", "report_date": "reported"},
        "boundaries": BOUNDARIES,
        "areas": [{"file": "areas.csv", "key": "area", "population": "people", "group": "state"}],
    }
    cut_tables = {name: table[table["reported"] <= AS_OF] for name, table in tables.items()}
    return [
        create_dataset(tmp_path_factory.mktemp("strip"), area_files | files, **spec) for files in (tables, cut_tables)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("analysis", ANALYSES, ids=lambda analysis: analysis.name)
def test_rows_reported_after_as_of_date_change_no_output(analysis, datasets, monkeypatch):
    for size in REDUCED_SIZES:
        monkeypatch.setattr(*size)
    module = analysis.load_module()
    settings = module.Settings(as_of=AS_OF.date(), **CHEAP_SETTINGS.get(analysis.name, {}))

    results = [runner.run(module.fit, dataset, settings) for dataset in datasets]  # later analyses reuse these fits
    actual, expected = (module.outputs(result, module.Thresholds()) for result in results)

    assert any(len(table) for table in expected.tables.values())
    assert actual.tables.keys() == expected.tables.keys()
    for name, table in expected.tables.items():
        pd.testing.assert_frame_equal(actual.tables[name], table, check_exact=True, obj=name)
    assert actual.shapes.keys() == expected.shapes.keys()
    for name, shapes in expected.shapes.items():
        assert shapes is None or actual.shapes[name].to_wkt().equals(shapes.to_wkt())
    for field_name in ("headline", "caveats", "diagnostics", "texts"):
        np.testing.assert_equal(getattr(actual, field_name), getattr(expected, field_name))
