"""Alarms on simulated and real datasets."""

import numpy as np
import pandas as pd
import pytest

from epicarta.data.errors import InputError
from epicarta.data.load import load_dataset
from epicarta.data.period import Period
from epicarta.models import aberrations
from epicarta.models.aberrations import Intensity, Method, Settings, Status, Thresholds
from tests.support.late_counts import LAST_DATE, create_late_dataset, simulate_late_reports
from tests.support.periods import create_period_dataset, simulate_seasonal_counts

COUNTS = simulate_seasonal_counts(Period.WEEK, year_count=5).astype(float)


def fit_verdicts(dataset, thresholds=None):
    return aberrations.get_verdicts(aberrations.fit_latest(dataset), thresholds).droplevel("level")


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return create_period_dataset(tmp_path_factory.mktemp("seasons"), Period.WEEK, COUNTS)


@pytest.mark.parametrize("period", [Period.WEEK, Period.FORTNIGHT, Period.MONTH])
def test_outbreak_in_low_season_is_flagged_at_every_level_and_peaks_are_not(tmp_path, period):
    counts = simulate_seasonal_counts(period, year_count=5, area_count=4)
    counts.iloc[-1, -1] = 6.5 * period.days // 1  # this area's usual peak is 6.8 a day
    result = aberrations.fit(create_period_dataset(tmp_path, period, counts), Settings(periods=period.periods_per_year))
    outputs = aberrations.outputs(result, Thresholds())
    weeks = outputs.tables["weeks"].reset_index()
    assert weeks.columns[:6].tolist() == ["area", "date", "cases", "expected", "upper", "alarm"]
    assert weeks.query("alarm and date == date.max()")["area"].tolist() == ["all", "East", "A03"]
    assert weeks.query("date < date.max() and level == 'area'")["alarm"].mean() < 0.03
    assert outputs.headline.endswith(f"a {period.noun} is usual). Alarm in Area A03.")


def test_method_changes_from_ears_to_farrington_after_three_years(dataset):
    methods = aberrations.fit(dataset, Settings(periods=260)).weeks.xs("all", level="area")["method"]
    assert methods.iloc[:7].isna().all()
    assert set(methods.iloc[7:159]) == {Method.EARS_C2}
    assert set(methods.iloc[159:]) == {Method.FARRINGTON}


def test_past_row_equals_verdict_on_its_date(dataset):
    as_of = COUNTS.index[-30]
    past_rows = aberrations.classify(aberrations.fit(dataset, Settings(periods=30))).xs(as_of)
    verdicts = aberrations.get_verdicts(aberrations.fit_latest(dataset.select(as_of.date())))
    pd.testing.assert_frame_equal(verdicts[past_rows.columns], past_rows)


def test_false_discovery_control_removes_chance_exceedances(dataset):
    result = aberrations.fit(dataset, Settings(periods=52))
    controlled, uncontrolled = (
        aberrations.classify(result, Thresholds(false_discovery_rate=rate)).xs("area", level="level")
        for rate in (0.05, 1)
    )
    assert uncontrolled["alarm"].tolist() == (uncontrolled["cases"] > uncontrolled["upper"]).tolist()
    assert uncontrolled["alarm"].sum() > 15
    assert controlled["alarm"].sum() <= 3


@pytest.mark.parametrize("thresholds", [Thresholds(fixed_threshold=9), Thresholds(fixed_rate=9)])
def test_fixed_threshold_flags_counts_that_reach_it(dataset, thresholds):
    verdicts = fit_verdicts(dataset, thresholds).loc[COUNTS.columns]  # each area has 100,000 people
    assert 0 < verdicts["alarm"].sum() < len(verdicts)
    assert verdicts["alarm"].tolist() == (COUNTS.iloc[-1] >= 9).tolist()


def test_unknown_weeks_are_not_zeros(tmp_path):
    counts = COUNTS * 0 + 50
    counts.iloc[-54:-51] = np.nan  # in the reference window of the last year
    counts.iloc[-1, 0] = np.nan
    verdicts = fit_verdicts(create_period_dataset(tmp_path, Period.WEEK, counts))
    assert verdicts.loc[["A00", "A01"], "expected"].tolist() == pytest.approx([50, 50])
    assert verdicts.loc[["A00", "A01", "West"], "status"].tolist() == [Status.UNKNOWN, Status.USUAL, Status.UNKNOWN]
    assert np.isnan(verdicts.at["A00", "cases"])


def test_counts_that_source_suppressed_form_baseline(tmp_path):
    counts = COUNTS.astype(int).astype(str).assign(A00="<5")
    counts.iloc[-1, 0] = "30"
    assert fit_verdicts(create_period_dataset(tmp_path, Period.WEEK, counts)).at["A00", "alarm"]


def test_one_case_after_zeros_is_no_alarm(tmp_path):
    counts = COUNTS.iloc[-20:, :1] * 0
    counts.iloc[-1] = 1
    assert not fit_verdicts(create_period_dataset(tmp_path, Period.WEEK, counts))["alarm"].any()


def test_nowcast_reveals_rise_that_reported_count_hides(tmp_path):
    reports = simulate_late_reports(weekly_ratio=1)
    reports["n"] += reports["n"] // 2 * (reports["date"] > LAST_DATE - pd.Timedelta(weeks=1))
    verdict = fit_verdicts(create_late_dataset(tmp_path, reports)).loc["all"]
    assert verdict["cases"] < verdict["upper"] < verdict["estimated_cases"]
    assert verdict["alarm"]


@pytest.mark.parametrize(("last_count", "expected_lag"), [(1, 2), (500, 1)])
def test_incomplete_period_has_row_only_for_alarm(tmp_path, last_count, expected_lag):
    counts = COUNTS.iloc[:-1] * 0 + 50
    counts.iloc[-1, 0] = last_count
    result = aberrations.fit_latest(create_period_dataset(tmp_path, Period.WEEK, counts, incomplete_days=7))
    assert aberrations.classify(result).xs("A00", level="area").index[-1][0] == counts.index[-expected_lag]
    assert aberrations.get_verdicts(result).at[("area", "A00"), "alarm"] == (last_count == 500)
    assert result.seasons.iloc[:, -1].dropna().iloc[-1] == 600


def test_seasons_are_aligned_by_iso_week_from_low_season(dataset):
    seasons = aberrations.fit(dataset, Settings(periods=1, season_start=40)).seasons
    assert seasons.index[[0, -1]].tolist() == [40, 39]
    assert seasons.at[10, "2020/21"] == COUNTS.loc["2021-03-08"].sum()  # after a week 53
    assert aberrations.fit_latest(dataset).season_start in (52, 1, 2)  # the peak is in July


def test_season_start_beyond_year_is_rejected(tmp_path):
    with pytest.raises(InputError, match="a year has 12 months"):
        aberrations.fit(create_period_dataset(tmp_path), Settings(season_start=40))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("as_of", "expected_status", "expected_intensity"),
    [
        ("2007-02-05", Status.ABOVE_BASELINE, Intensity.MEDIUM),
        ("2007-07-02", Status.USUAL, Intensity.BASELINE),
        ("2008-12-22", Status.EARLY_EPIDEMIC, Intensity.LOW),
    ],
)
def test_influenza_verdict_on_its_day(real, as_of, expected_status, expected_intensity):
    verdict = fit_verdicts(load_dataset(real("flu")).select(pd.Timestamp(as_of).date())).loc["all"]
    assert verdict[["status", "intensity"]].tolist() == [expected_status, expected_intensity]
