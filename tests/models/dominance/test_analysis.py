from datetime import date

import numpy as np
import pandas as pd
import pytest

from epicarta.data.demo.simulate import simulate_demo
from epicarta.data.errors import InputError
from epicarta.data.load import load_dataset
from epicarta.models import dominance, runner
from epicarta.models.dominance import Settings, Status, Thresholds
from tests.support.dominance_panels import (
    NullModel,
    create_panel_dataset,
    simulate_null_panel,
    simulate_planted_panel,
    simulate_poisson_panel,
)


def fit_counts(directory, counts, **settings):
    return dominance.fit(create_panel_dataset(directory, counts), Settings(**settings))


def list_drivers(result, **thresholds):
    table = dominance.classify(result, Thresholds(**thresholds))
    return sorted(table.index[table["status"] == Status.DRIVER])


def list_dominant_areas(result, **thresholds):
    return sorted(dominance.dominant(dominance.classify(result, Thresholds(**thresholds))).index)


@pytest.mark.parametrize("driver_count", [1, 5, 18])
def test_fit_recovers_planted_drivers(tmp_path, driver_count):
    counts = simulate_planted_panel(0, driver_count)
    result = fit_counts(tmp_path, counts)
    assert list_dominant_areas(result) == list(counts.columns[:driver_count])
    assert len(list_drivers(result)) >= 0.6 * driver_count
    np.testing.assert_allclose(result.norms, np.abs(result.coefficients.toarray()).sum(axis=0))


def test_fit_recovers_leading_drivers_only_with_lags(tmp_path):
    counts = simulate_planted_panel(0, 5, area_count=40, lead_days=1)
    dataset = create_panel_dataset(tmp_path, counts)
    expected_drivers = list(counts.columns[:5])
    assert list_drivers(dominance.fit(dataset, Settings(lag_days=1))) == expected_drivers
    assert set(list_dominant_areas(dominance.fit(dataset))).isdisjoint(expected_drivers)


@pytest.mark.slow
@pytest.mark.parametrize("null_model", NullModel)
def test_null_panels_have_no_driver_but_exceed_published_cut(tmp_path, null_model):
    results = [fit_counts(tmp_path, simulate_null_panel(seed, null_model, area_count=30)) for seed in range(4)]
    assert [list_drivers(result) for result in results] == [[]] * 4
    assert any(result.published_driver_count for result in results)
    assert dominance.format_headline(results[0], dominance.classify(results[0])).startswith("No dominant region: ")


def test_thresholds_change_statuses_only_above_null_level(tmp_path):
    result = fit_counts(tmp_path, simulate_poisson_panel(1))
    assert len(list_drivers(result, stability=0)) > len(list_drivers(result))
    assert list_dominant_areas(result, cut=result.norms.max()) == []
    assert list_dominant_areas(result, cut=0) == sorted(result.norms.index[result.norms > result.null_level])


def test_driver_of_second_half_is_found_only_in_later_windows(tmp_path):
    counts = simulate_null_panel(0, NullModel.INDEPENDENT_CHANGES, area_count=20, day_count=240)
    counts.iloc[120:] = simulate_planted_panel(0, 1, area_count=20, day_count=120).to_numpy()
    counts.iloc[:120] += counts.iloc[120] - counts.iloc[119]  # no jump between the halves
    dataset = create_panel_dataset(tmp_path, counts)
    window_norms = dominance.fit(dataset).window_norms
    assert window_norms.columns[-1] == counts.index[-1]
    assert window_norms.loc["A0000"].iloc[-1] > 5 > window_norms.loc["A0000"].iloc[0]
    assert list_drivers(dominance.fit(dataset, Settings(start=counts.index[120].date()))) == ["A0000"]
    assert list_drivers(dominance.fit(dataset, Settings(as_of=counts.index[119].date()))) == []


def test_fit_ignores_rows_after_as_of_and_incomplete_days(tmp_path):
    counts = simulate_planted_panel(0, 3, area_count=20)
    expected_table = dominance.classify(fit_counts(tmp_path, counts[:100]))
    as_of_result = fit_counts(tmp_path, counts, as_of=counts.index[99].date())
    pd.testing.assert_frame_equal(dominance.classify(as_of_result), expected_table)
    incomplete_result = dominance.fit(create_panel_dataset(tmp_path, counts[:103], incomplete_days=3))
    pd.testing.assert_frame_equal(dominance.classify(incomplete_result), expected_table)


def test_block_order_lists_followers_after_each_demo_driver(demo):
    result = runner.run(dominance.fit, demo, Settings())
    followers_by_driver = simulate_demo().drivers
    assert list_drivers(result) == sorted(followers_by_driver) != []
    ordered_keys = list(result.norms.index[result.block_order])
    for driver, followers in followers_by_driver.items():
        block_start = ordered_keys.index(driver) + 1
        assert len(set(ordered_keys[block_start : block_start + 16]) & set(followers)) >= 12


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        (simulate_planted_panel(0, 1, 5, day_count=30), "too short: it has 30 complete days, and dominance needs 43"),
        (simulate_planted_panel(0, 1, 5) * 0 + 7, "5 × its counts never vary"),
        (simulate_planted_panel(0, 1, area_count=3), "at least 4 areas"),
    ],
    ids=["short window", "constant counts", "three areas"],
)
def test_fit_rejects_insufficient_data(tmp_path, counts, message):
    with pytest.raises(InputError, match=message):
        fit_counts(tmp_path, counts)


@pytest.mark.slow
def test_fit_excludes_sparse_districts_of_weekly_influenza(real):
    # According to the notes of the hdm oracle, 13 districts have under 10 cases in these 123 weeks.
    result = dominance.fit(load_dataset(real("flu")), Settings(start=date(2006, 8, 21)))
    assert dominance.classify(result)["reason"].value_counts().to_dict() == {"": 127, "under 10 cases": 13}
