import numpy as np
import pytest

from epicarta.models import hotspots
from epicarta.models.hotspots import HOT_SPOT_STATUSES, Settings, Thresholds
from tests.support.factories import POINTS, create_dataset, simulate_outbreak, simulate_town


def test_split_cases_allocates_unlocated_cases_and_preserves_total(tmp_path):
    cases = simulate_town()
    cases.loc[::10, ["lat", "lon"]] = np.nan
    result = hotspots.fit(create_dataset(tmp_path, {"cases.csv": cases}, cases=POINTS), Settings(clusters=12))
    table = hotspots.classify(result)
    is_hot_spot = table["status"].isin(HOT_SPOT_STATUSES)
    series = hotspots.split_cases(result, is_hot_spot)
    assert series["all"].sum() == series[["hot_spots", "background"]].sum().sum() == pytest.approx(len(cases))
    assert series["hot_spots"].sum() == pytest.approx(table["cases"][is_hot_spot].sum() / 0.9, rel=0.02)
    assert f"{len(cases[::10])} of this wave's" in hotspots.format_caveats(result)[0]


def test_deaths_only_after_as_of_date_give_sir_model(tmp_path):
    files = {"cases.csv": simulate_outbreak(50, 10, 100, 45), "deaths.csv": "date\n2021-05-01"}
    dataset = create_dataset(tmp_path, files, cases=POINTS, deaths={"file": "deaths.csv", "date": "date"})
    result = hotspots.fit(dataset, Settings(as_of="2021-04-20"))
    assert hotspots.outputs(result, Thresholds()).diagnostics["sird"]["all"]["fatality"] is None
