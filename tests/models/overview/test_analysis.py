import numpy as np
import pandas as pd
import pytest
from scipy.stats import poisson

from epicarta.data.errors import InputError
from epicarta.data.period import Period
from epicarta.models import overview
from epicarta.models.overview import Settings
from tests.support.factories import MONDAY, POINTS, create_dataset, simulate_town
from tests.support.landscapes import create_landscape_dataset, simulate_landscape
from tests.support.overviews import compute_overview_outputs, fit_overview
from tests.support.periods import create_period_dataset, simulate_seasonal_counts

AREAS, COUNTS = simulate_landscape(area_count=12, day_count=42)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return create_landscape_dataset(tmp_path_factory.mktemp("landscape"), AREAS, COUNTS, incomplete_days=2)


def test_last_week_ends_before_incomplete_days_of_as_of_date(dataset):
    result = overview.fit(dataset, Settings(as_of="2021-04-01"))
    table = overview.classify(result)
    expected_cases = COUNTS["2021-03-24":"2021-03-30"].sum()
    assert table["cases"].tolist() == expected_cases.tolist()
    assert table["before"].tolist() == COUNTS["2021-03-17":"2021-03-23"].sum().tolist()
    assert overview.format_headline(result, table).startswith(f"{expected_cases.sum():,.0f} cases")
    assert result.curve.index[-1] == pd.Timestamp("2021-04-01")
    assert result.incomplete_period_count == 2


def test_rate_interval_has_equal_poisson_tails(dataset):
    row = overview.classify(overview.fit(dataset)).iloc[0]
    exposure = AREAS["people"][0] / 1e5
    assert poisson.sf(row["cases"] - 1, row["lower"] * exposure) == pytest.approx(0.025)
    assert poisson.cdf(row["cases"], row["upper"] * exposure) == pytest.approx(0.025)


def test_fit_aggregates_points_without_areas_to_grid_cells(tmp_path):
    cases = simulate_town()
    dataset = create_dataset(tmp_path, {"cases.csv": cases}, cases=POINTS)
    result = overview.fit(dataset, Settings(as_of="2021-04-11"))
    assert result.weekly_totals["cases"].iloc[-1] == cases["date"].between("2021-04-05", "2021-04-11").sum()
    assert result.weekly_counts.sum().min() >= 5
    assert set(result.areas["lat"]).isdisjoint(cases["lat"])
    later_cells = overview.fit(dataset, Settings(as_of="2021-04-18")).areas
    assert len(later_cells) > len(result.areas)
    assert later_cells.loc[result.areas.index, "lat"].equals(result.areas["lat"])


def test_fit_rejects_less_than_one_complete_week(dataset):
    with pytest.raises(InputError, match="one complete week"):
        overview.fit(dataset, Settings(as_of="2021-03-08"))


@pytest.mark.parametrize("is_shared", [False, True])
@pytest.mark.parametrize("cases_spec", [POINTS, {"file": "cases.csv", "date": "date", "date_type": "report"}])
def test_cases_without_a_drawable_place_have_a_headline(tmp_path, cases_spec, is_shared):
    cases = pd.DataFrame({"date": pd.date_range(MONDAY, periods=21), "lat": np.linspace(50, 51, 21), "lon": 10.5})
    dataset = create_dataset(tmp_path, {"cases.csv": cases}, cases=cases_spec)
    outputs = compute_overview_outputs(dataset, is_shared=is_shared, serial_mean=4, serial_sd=2)
    outputs.write(tmp_path / "output", dataset)
    assert outputs.headline == f"{5 if is_shared else 7} cases, about as many as the week before."


@pytest.mark.parametrize("period", [Period.FORTNIGHT, Period.MONTH])
def test_long_periods_are_counted_and_named(tmp_path, period):
    counts = simulate_seasonal_counts(period, area_count=4)
    counts.iloc[-1] = 4 * counts.iloc[-2] + 100
    previous_total, total = counts.sum(axis="columns").iloc[-2:]
    dataset = create_period_dataset(tmp_path, period, counts, serial_mean=4, serial_sd=2)
    outputs = compute_overview_outputs(dataset)
    assert outputs.headline == (
        f"{total:,} cases, up {total / previous_total - 1:,.0%} on the {period.noun} before. "
        "Unusually high for the time of year."
    )
    expected_rate = np.log((total + 0.5) / (previous_total + 0.5)) / period.days
    assert outputs.diagnostics["growth_rate"] == pytest.approx(expected_rate)
    assert outputs.diagnostics["rt"] is None
    shared = fit_overview(dataset, is_shared=True)
    assert (shared.curve - counts.sum(axis="columns")).dropna().abs().max() <= 4


def test_month_has_the_daily_deaths_of_its_own_days(tmp_path):
    months = pd.date_range("2021-01-01", periods=6, freq="MS")
    files = {
        "cases.csv": pd.DataFrame({"date": months, "area": "A", "n": 50}),
        "deaths.csv": pd.DataFrame({"date": pd.date_range("2021-01-15", "2021-05-20"), "area": "A", "n": 1}),
    }
    spec = {"date": "date", "area": "area", "count": "n"}
    dataset = create_dataset(tmp_path, files, cases=spec | {"file": "cases.csv"}, deaths=spec | {"file": "deaths.csv"})
    np.testing.assert_array_equal(overview.fit(dataset).weekly_totals["deaths"], [np.nan, 28, 31, 30, np.nan, np.nan])
