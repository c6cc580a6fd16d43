import numpy as np
import pandas as pd
import pytest

from epicarta.models import overview
from tests.support.factories import COUNTS, MONDAY, POINTS, create_dataset
from tests.support.overviews import compute_overview_outputs

DEATHS = COUNTS | {"file": "deaths.csv"}


def build_counts(period_count, period_days, count):
    """Return `count` in each of the areas A, B and C for `period_count` periods of `period_days`."""
    dates = pd.date_range(MONDAY, periods=period_count, freq=f"{period_days}D")
    rows = pd.MultiIndex.from_product([dates, list("ABC")], names=["date", "area"]).to_frame(index=False)
    return rows.assign(n=pd.Series(count, rows.index, object))


def compute_outputs(directory, cases, deaths=None, **settings):
    files = {"cases.csv": cases} if deaths is None else {"cases.csv": cases, "deaths.csv": deaths}
    dataset = create_dataset(directory, files, cases=COUNTS, **({} if deaths is None else {"deaths": DEATHS}))
    return compute_overview_outputs(dataset, **settings)


def test_as_of_date_past_the_data_gives_their_last_week(tmp_path):
    outputs = compute_outputs(tmp_path, build_counts(28, 1, 50), as_of="2021-04-02")
    assert outputs.headline.startswith("1,050 cases, about as many")
    assert outputs.caveats[0].startswith("The data end on 2021-03-28")


@pytest.mark.parametrize("is_shared", [False, True])
def test_absent_week_is_missing(tmp_path, is_shared):
    cases = build_counts(12, 7, 200)
    outputs = compute_outputs(tmp_path, cases[cases["date"] != "2021-05-10"], is_shared=is_shared)
    assert outputs.headline.startswith("600 cases. The week before is missing from the data.")
    assert np.isnan(outputs.tables["weeks"].at["2021-05-10", "cases"])


def test_blank_last_week_is_skipped(tmp_path):
    cases = build_counts(12, 7, 200)
    cases.loc[cases["date"] == "2021-05-17", "n"] = None
    outputs = compute_outputs(tmp_path, cases)
    assert outputs.headline.startswith("600 cases, about as many")
    assert str(outputs.diagnostics["week_end"]) == "2021-05-10"


def test_blank_weekends_are_not_scaled_up(tmp_path):
    cases = build_counts(28, 1, 40)
    cases.loc[cases["date"].dt.day_of_week >= 5, "n"] = None
    outputs = compute_outputs(tmp_path, cases, serial_mean=4, serial_sd=2)
    assert outputs.tables["areas"]["cases"].tolist() == [200] * 3
    assert outputs.headline.startswith("600 cases, about as many")
    assert outputs.diagnostics["rt"] == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("is_shared", [False, True])
def test_missing_days_of_one_area_are_no_decline(tmp_path, is_shared):
    cases = build_counts(28, 1, 50)
    cases.loc[(cases["date"] > "2021-03-24") & (cases["area"] == "A"), "n"] = None
    outputs = compute_outputs(tmp_path, cases, is_shared=is_shared)
    assert outputs.headline.startswith(
        "At least 850 cases, not comparable with the week before. Reports are missing in 1"
    )
    assert outputs.diagnostics["trend"] == "uncertain"
    assert not outputs.tables["areas"].at["A", "growth_rate"] < 0


def test_suppressed_count_is_under_its_limit_and_makes_total_a_lower_bound(tmp_path):
    cases = build_counts(12, 7, 6)
    cases.loc[cases["area"] == "C", "n"] = "<5"
    outputs = compute_outputs(tmp_path, cases)
    assert outputs.headline.startswith(
        "At least 12 cases, about as many as the week before. 1 area reported only “under 5”"
    )
    assert outputs.tables["areas"].at["C", "suppressed_under"] == 5
    assert outputs.caveats == []


@pytest.mark.parametrize("is_shared", [False, True])
def test_deaths_after_the_end_of_their_file_are_unknown(tmp_path, is_shared):
    outputs = compute_outputs(tmp_path, build_counts(28, 1, 50), build_counts(18, 1, 5), is_shared=is_shared)
    np.testing.assert_array_equal(outputs.tables["weeks"]["deaths"], [105, 105, np.nan, np.nan])


@pytest.mark.parametrize("period_days", [1, 7])
def test_every_week_has_its_weekly_deaths(tmp_path, period_days):
    outputs = compute_outputs(tmp_path, build_counts(84 // period_days, period_days, 50), build_counts(12, 7, 4))
    assert outputs.tables["weeks"]["deaths"].tolist() == [12] * 12


def test_quiet_line_list_without_a_drawable_cell_counts_days_since_last_case(tmp_path):
    cases = pd.DataFrame({"date": pd.date_range(MONDAY, periods=20), "lat": np.linspace(50, 51, 20), "lon": 10.5})
    cases_spec = POINTS | {"date_type": "onset"}
    dataset = create_dataset(
        tmp_path, {"cases.csv": cases}, cases=cases_spec, data_through=pd.Timestamp("2021-06-21").date()
    )
    assert overview.outputs(overview.fit(dataset), overview.Thresholds()).headline == "No case for 93 days."
