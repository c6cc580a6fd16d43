"""The forecast on simulated and real data."""

import shutil
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from epicarta.data.errors import InputError
from epicarta.data.load import load_dataset
from epicarta.data.period import Period
from epicarta.models import forecast
from epicarta.models.forecast import Settings, Thresholds
from tests.support.factories import COUNTS as COUNT_COLUMNS
from tests.support.factories import MONDAY, create_dataset
from tests.support.hubs import FLUSIGHT_LEVELS
from tests.support.landscapes import create_landscape_dataset, simulate_landscape
from tests.support.periods import create_period_dataset, simulate_seasonal_counts

INPUT_CASES = Path(__file__).parents[2] / "fixtures/input_cases"
AREA_TABLE, COUNTS = simulate_landscape(day_count=210)


def get_relative_wis(result):
    return forecast.summarize_backtest(result, "horizon")["relative_wis"]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return create_landscape_dataset(tmp_path_factory.mktemp("landscape"), AREA_TABLE, COUNTS)


@pytest.fixture(scope="module")
def pooled_result(dataset):
    return forecast.fit(dataset)


@pytest.mark.parametrize("incomplete_days", [0, 3])
def test_each_horizon_targets_week_ending_seven_days_later(tmp_path, incomplete_days):
    dates = pd.date_range("2021-03-01", periods=238, name="date")
    decay = np.exp(-np.arange(len(dates)) / 70)
    counts = pd.DataFrame(np.outer(decay, np.arange(4000, 4060)).round(), dates, AREA_TABLE["area"])
    reported_counts = counts.iloc[:210].copy()
    reported_counts.iloc[210 - incomplete_days :] = 1
    dataset = create_landscape_dataset(tmp_path, AREA_TABLE, reported_counts, incomplete_days=incomplete_days)

    result = forecast.fit(dataset, Settings(backtest_weeks=1))

    medians = forecast.build_hub_table(result).query("location == 'A000' and output_type_id == 0.5")
    expected = counts["A000"].rolling(7).sum()[pd.to_datetime(medians["target_end_date"])]
    assert medians["target_end_date"].tolist() == [result.as_of + timedelta(weeks=weeks) for weeks in (1, 2, 3, 4)]
    assert medians["value"].tolist() == pytest.approx(expected.tolist(), rel=0.03)  # an offset of one week is 10%


def test_blank_last_week_gives_forecast_from_last_known_week(tmp_path):
    known_counts = COUNTS.iloc[:77]
    dataset = create_landscape_dataset(tmp_path, AREA_TABLE, known_counts.reindex(COUNTS.index[:84]))

    result = forecast.fit(dataset, Settings(backtest_weeks=1))

    areas = forecast.classify(result)
    assert result.get_target_date(1) == COUNTS.index[90].date()
    assert areas["last_week"].tolist() == known_counts.tail(7).sum().tolist()
    assert areas["median"].sum() == pytest.approx(COUNTS.iloc[84:91].sum(axis=None), rel=0.35)
    assert "It starts from the week to 16 May 2021" in forecast.build_caveats(result)[2]


@pytest.mark.parametrize(
    ("period", "expected_target"),
    [(Period.MONTH, "September 2023"), (Period.FORTNIGHT, "the fortnight of 30 Oct 2023")],
)
def test_long_periods_are_forecast_with_their_season(tmp_path, period, expected_target):
    counts = simulate_seasonal_counts(period)
    result = forecast.fit(create_period_dataset(tmp_path, period, counts.iloc[:-4]), Settings(backtest_weeks=12))
    assert [result.get_target_date(horizon) for horizon in forecast.HORIZONS] == counts.index[-4:].date.tolist()
    season = 1 - 0.7 * np.cos(2 * np.pi * counts.index[-4:].day_of_year.to_numpy() / 365)
    assert result.get_quantile(0.5).sum(axis=1) == pytest.approx(27 * period.days * season, rel=0.15)  # the true means
    assert (get_relative_wis(result) < [1, 0.9, 0.8, 0.7]).all()
    outputs = forecast.outputs(result, Thresholds())
    assert outputs.headline.count(f"in {expected_target}") == 1
    assert "week" not in " ".join(outputs.caveats)


def test_pooled_model_beats_baseline_at_every_horizon(pooled_result):
    assert (get_relative_wis(pooled_result) < 0.9).tolist() == [True, True, True, True]


def test_quantiles_are_monotonic(pooled_result):
    assert (np.diff(pooled_result.quantiles) >= 0).all()


def test_hub_table_has_flusight_levels_and_target(pooled_result):
    table = forecast.build_hub_table(pooled_result)
    released_columns = ["horizon", "target_end_date", "location", "output_type", "output_type_id", "value"]
    assert list(table) == [*released_columns, "target"]
    assert table["output_type_id"].unique().tolist() == FLUSIGHT_LEVELS
    assert set(table["target"]) == {"wk inc cases"}


def test_record_by_size_partitions_forecasts_of_areas(pooled_result):
    by_size = forecast.summarize_backtest(pooled_result, "horizon", "size").loc[1]
    overall = forecast.summarize_backtest(pooled_result, "horizon").loc[1]
    last_weeks = COUNTS.resample("W-SUN").sum().iloc[5:-1].stack()
    expected_counts = pd.cut(last_weeks, [0, 5, 20, 200, np.inf], right=False).value_counts(sort=False)
    assert by_size["forecasts"].tolist() == expected_counts[expected_counts > 0].tolist()
    assert np.average(by_size["wis"], weights=by_size["forecasts"]) == pytest.approx(overall["wis"])


def test_whole_includes_unlocated_cases_and_groups_their_members(tmp_path):
    """Each day has 10 cases in A and 20 in B, which form a group, 30 in C, and 40 without an area."""
    dates = pd.date_range(MONDAY, periods=70)
    rows = [(day, area, count) for day in dates for area, count in {"A": 10, "B": 20, "C": 30, "": 40}.items()]
    files = {
        "cases.csv": pd.DataFrame(rows, columns=["date", "area", "n"]),
        "areas.csv": pd.DataFrame({"area": [*"ABC"], "region": ["North", "North", "South"]}),
    }
    areas = {"file": "areas.csv", "key": "area", "group": "region"}
    result = forecast.fit(create_dataset(tmp_path, files, cases=COUNT_COLUMNS, areas=areas))
    medians = forecast.summarize_totals(result, 2)["median"].droplevel("level").to_dict()
    assert medians == pytest.approx({"all": 700, "North": 210, "South": 210}, rel=0.01)


@pytest.mark.parametrize(("date_keys", "last_count"), [("", 0), ('date_type = "report"', 1)])
def test_single_case_of_rare_disease_is_not_expected_to_repeat(tmp_path, date_keys, last_count):
    """Of the input's 615 area-weeks after a case, 17 have another. By default, the week of the case is incomplete."""
    path = shutil.copytree(INPUT_CASES / "forecast-rare-disease", tmp_path / "input") / "dataset.toml"
    path.write_text(f"{path.read_text()}\n{date_keys}\n")
    result = forecast.fit(load_dataset(path))
    areas = forecast.classify(result)
    assert areas.loc["D07", ["last_week", "lower", "median"]].tolist() == [last_count, 0, 0]
    assert areas.at["D07", "probability"] < 0.15
    assert "No area is likely to pass" in forecast.outputs(result, Thresholds()).headline


def test_first_caveat_reports_paper_model_worse_than_baseline(dataset):
    result = forecast.fit(dataset, Settings(model="paper"))
    assert "loses to repeating last week" in forecast.build_caveats(result)[0]


def test_exceedance_probability_follows_quantiles(pooled_result):
    upper_rate = pooled_result.get_quantile(0.9)[1, 0] / AREA_TABLE["people"][0] * 1e5
    probabilities = [
        forecast.classify(pooled_result, Thresholds(horizon=2, incidence=incidence))["probability"].iloc[0]
        for incidence in (0, upper_rate, 1e6)
    ]
    assert probabilities == pytest.approx([1, 0.1, 0], abs=0.04)


def test_fit_needs_no_population_covariate_or_position(tmp_path):
    counts = COUNTS.copy()
    counts.iloc[-5:, 0] = np.nan
    result = forecast.fit(create_landscape_dataset(tmp_path, AREA_TABLE[["area"]], counts))
    assert get_relative_wis(result)[1] < 0.9
    assert forecast.build_hub_table(result)["location"].unique().tolist() == AREA_TABLE["area"][1:].tolist()
    assert result.unit == "cases"
    areas = forecast.classify(result)
    assert areas["population"].isna().all()
    assert areas["rate"].equals(areas["median"])


@pytest.mark.parametrize("model", ["pooled", "paper"])
def test_fit_requires_six_complete_weeks(dataset, model):
    with pytest.raises(InputError, match="needs 6 complete weeks, and there are 5"):
        forecast.fit(dataset, Settings(as_of="2021-04-10", model=model))
    result = forecast.fit(dataset, Settings(as_of="2021-04-11", model=model))
    assert forecast.outputs(result, Thresholds()).caveats[0].startswith("There are too few weeks")
    assert np.isfinite(result.quantiles).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "as_of", "max_relative_wis"),
    [("states", "2021-03-21", 0.8), ("districts", "2021-06-06", 1), ("flu", None, 1)],
)
def test_backtest_on_real_data_beats_baseline(real, name, as_of, max_relative_wis):
    result = forecast.fit(load_dataset(real(name)), Settings(as_of=as_of, backtest_weeks=50))
    assert get_relative_wis(result)[1] < max_relative_wis
    assert get_relative_wis(result)[4] < 1


@pytest.mark.slow
@pytest.mark.parametrize(("as_of", "min_ratio", "max_ratio"), [("2007-01-22", 2, np.inf), ("2007-03-05", 0, 0.4)])
def test_influenza_rise_and_fall_are_foreseen(real, as_of, min_ratio, max_ratio):
    """Four weeks later, the 66 cases had become 927, and the 981 had become 86."""
    result = forecast.fit(load_dataset(real("flu")), Settings(as_of=as_of, backtest_weeks=1))
    ratio = forecast.summarize_totals(result, 4)["median"].iloc[0] / result.history.iloc[-1].sum()
    assert min_ratio < ratio < max_ratio


@pytest.mark.slow
def test_median_in_unseen_size_class_has_two_sided_interval(real):
    """Nearly all of Tainan's earlier residuals are of zero against zero. Poisson noise alone gives ±1.28 SD."""
    result = forecast.fit(load_dataset(real("tainan")), Settings(as_of="2015-09-15", backtest_weeks=1))
    areas = forecast.classify(result).query("median > 200")
    assert len(areas) > 3
    half_widths = np.minimum(areas["upper"] - areas["median"], areas["median"] - areas["lower"])
    assert (half_widths > areas["median"] ** 0.5).all()
