"""The handling of unreported areas and of gaps in `Rates`."""

import numpy as np
import pandas as pd
import pytest

from epicarta.data.dataset import Level
from epicarta.models.common.rates import Rates
from tests.support.landscapes import create_landscape_dataset, simulate_landscape

AREA_TABLE, COUNTS = simulate_landscape(day_count=35)


@pytest.mark.parametrize(("zero_area_count", "expected_unreported_count"), [(2, 2), (20, 0)])
def test_all_zero_area_is_unreported_only_if_nearly_all_others_have_cases(
    tmp_path, zero_area_count, expected_unreported_count
):
    counts = COUNTS.assign(**dict.fromkeys(COUNTS.columns[:zero_area_count], 0))
    rates = Rates.from_dataset(create_landscape_dataset(tmp_path, AREA_TABLE, counts))
    assert rates.complete_counts.isna().all().sum() == expected_unreported_count


def test_count_after_gap_in_cumulative_data_is_spread_over_gap(tmp_path):
    totals = (COUNTS * 0 + 10).cumsum()
    totals.iloc[20:25, 0] = np.nan
    rates = Rates.from_dataset(create_landscape_dataset(tmp_path, AREA_TABLE, totals, cumulative=True))
    assert rates.complete_counts["A000"].eq(10).all()


@pytest.mark.parametrize("cumulative", [False, True])
def test_blank_weekends_do_not_change_weekly_counts_or_means(tmp_path, cumulative):
    counts = COUNTS * 0 + 10
    counts.loc[counts.index.day_of_week == 0, "A000"] = 30
    counts.loc[counts.index.day_of_week >= 5, "A000"] = np.nan
    table = counts.cumsum() if cumulative else counts
    rates = Rates.from_dataset(create_landscape_dataset(tmp_path, AREA_TABLE[["area"]], table, cumulative=cumulative))
    assert rates.compute_weekly_counts(len(counts) - 1, 3)[:, 0].tolist() == [70, 70, 70]
    assert rates.mean_rates["A000"].iloc[7:].tolist() == pytest.approx([10] * 28)


@pytest.mark.parametrize(("missing_day_count", "expected_count"), [(2, 50), (3, np.nan)])
def test_week_with_over_two_missing_days_is_unknown(tmp_path, missing_day_count, expected_count):
    counts = COUNTS * 0 + 10.0
    counts.iloc[-missing_day_count:, 0] = np.nan
    rates = Rates.from_dataset(create_landscape_dataset(tmp_path, AREA_TABLE, counts))
    np.testing.assert_equal(rates.compute_weekly_counts(len(counts) - 1, 1)[0, :2], [expected_count, 70])


@pytest.mark.parametrize("cumulative", [False, True])
def test_group_count_includes_members_that_report_on_blank_weekends(tmp_path, cumulative):
    counts = COUNTS * 0 + 10
    counts.loc[counts.index.day_of_week == 0, "A000"] = 30
    counts.loc[counts.index.day_of_week >= 5, "A000"] = np.nan
    table = counts.cumsum() if cumulative else counts
    dataset = create_landscape_dataset(tmp_path, AREA_TABLE, table, cumulative=cumulative).select(level=Level.GROUP)
    expected_counts = 70 * AREA_TABLE["state"].value_counts()[dataset.areas.index]
    assert Rates.from_dataset(dataset).compute_weekly_counts(len(counts) - 1, 1)[0].tolist() == expected_counts.tolist()


def test_counts_end_with_last_week_that_has_enough_known_days(tmp_path):
    counts = COUNTS.drop(COUNTS.index[-10:-3])
    rates = Rates.from_dataset(create_landscape_dataset(tmp_path, AREA_TABLE, counts))
    assert rates.complete_counts.index[-1] == pd.Timestamp("2021-03-25")
