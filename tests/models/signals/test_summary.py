import json

import pandas as pd
import pytest

from epicarta.data.period import Period
from epicarta.models import signals
from tests.support.factories import MONDAY, POINTS, create_dataset, simulate_town
from tests.support.periods import create_period_dataset, simulate_seasonal_counts


@pytest.fixture(scope="module")
def dataset_without_areas(tmp_path_factory):
    first_case = pd.DataFrame({"date": [MONDAY], "lat": 50.0, "lon": 10.0})
    cases = pd.concat([simulate_town().query("date <= '2021-06-25'"), first_case])
    return create_dataset(tmp_path_factory.mktemp("town"), {"cases.csv": cases}, cases=POINTS)


@pytest.mark.parametrize(
    ("as_of", "expected_prefix"),
    [("2021-03-02", "No place"), ("2021-05-05", "One place has"), ("2021-07-04", "No place")],
    ids=["before the outbreaks", "during an outbreak", "after the last case"],
)
def test_outputs_are_written_for_points_without_areas(dataset_without_areas, tmp_path, as_of, expected_prefix):
    settings = signals.Settings(as_of=as_of, study_days=21)
    outputs = signals.outputs(signals.fit(dataset_without_areas, settings), signals.Thresholds())
    outputs.write(tmp_path, dataset_without_areas, settings)
    assert outputs.headline.startswith(expected_prefix)
    assert "members" in pd.read_csv(tmp_path / "clusters.csv")
    assert "Trend labels need" in json.loads((tmp_path / "summary.json").read_text("utf-8"))["caveats"][-1]


@pytest.mark.parametrize(
    ("period", "expected_window"), [(Period.FORTNIGHT, "4 fortnights"), (Period.MONTH, "3 months")]
)
def test_scan_and_trends_work_in_long_periods(tmp_path, period, expected_window):
    counts = simulate_seasonal_counts(period, year_count=2)
    counts.iloc[-2:, 5] += 300
    result = signals.fit(create_period_dataset(tmp_path, period, counts))
    cluster = result.clusters.loc[1]
    assert (cluster["members"], cluster["start"]) == (("A05",), counts.index[-2].date())
    assert cluster["observed"] == counts.iloc[-2:, 5].sum()
    assert result.start == counts.index[-period.periods_per_year].date()
    assert result.areas["trend"].notna().all()
    assert f"up to the last {expected_window}" in signals.format_caveats(result)[0]
