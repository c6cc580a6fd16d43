"""What the shared view gets of `forecast.Fit`."""

import numpy as np
import pandas as pd
import pytest

from epicarta.models import forecast
from epicarta.models.disclosure import SUPPRESSED, get_shared_counts
from tests.support.landscapes import create_landscape_dataset, simulate_landscape
from tests.support.redaction import assert_new_fields_are_withheld

AREA_TABLE, COUNTS = simulate_landscape(area_count=15, day_count=59)  # it ends on a Wednesday


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    """A private dataset with weekly counts on both sides of the suppression limit, and two areas without a case."""
    counts = (COUNTS // 20).assign(A000=0, A001=0)
    return create_landscape_dataset(tmp_path_factory.mktemp("private"), AREA_TABLE, counts)


@pytest.fixture(scope="module")
def result(dataset):
    return forecast.fit(dataset)


@pytest.fixture(scope="module")
def shared_result(result, dataset):
    return forecast.redact_result(result, dataset, forecast.Thresholds())


def test_history_has_shared_counts_of_calendar_weeks(shared_result, dataset):
    expected_counts = get_shared_counts(dataset).cases.periods.areas
    assert shared_result.history.index[-1] == pd.Timestamp("2021-04-25")
    np.testing.assert_array_equal(shared_result.history, expected_counts)


def test_forecast_is_withheld_where_last_count_is_suppressed(shared_result):
    areas = forecast.classify(shared_result)
    is_suppressed = areas["last_week"] == SUPPRESSED
    assert 2 <= is_suppressed.sum() < len(areas)
    assert areas.loc[is_suppressed, ["median", "lower", "upper", "probability", "trend", "rank"]].isna().all(axis=None)


def test_shared_interval_contains_analysts_interval_within_rounding(shared_result, result):
    shared_areas = forecast.classify(shared_result).dropna(subset="median")
    areas = forecast.classify(result).loc[shared_areas.index]
    assert (areas["lower"] - shared_areas["lower"].clip(lower=0)).between(0, 4).all()
    assert (shared_areas["upper"].clip(lower=4) - areas["upper"]).between(0, 4).all()
    assert (shared_areas["median"].clip(lower=2) - areas["median"]).abs().max() <= 2


def test_shared_whole_is_analysts_forecast_rounded(shared_result, result):
    whole, shared_whole = (forecast.summarize_totals(fit, 1).iloc[0] for fit in (result, shared_result))
    assert (shared_whole % 5 == 0).all()
    assert shared_whole.tolist() == pytest.approx(whole.tolist(), abs=4)


@pytest.mark.parametrize("incidence", [None, 3])
def test_verdicts_equal_analysts_where_shown(result, dataset, incidence):
    thresholds = forecast.Thresholds(horizon=2, incidence=incidence)
    shared_areas = forecast.classify(forecast.redact_result(result, dataset, thresholds), thresholds)
    shared_areas = shared_areas.dropna(subset="median")
    areas = forecast.classify(result, thresholds).loc[shared_areas.index]
    assert set(shared_areas["probability"]) <= {0, 0.05, 0.25, 0.5, 0.75, 0.95}
    assert (shared_areas["probability"] >= 0.5).tolist() == (areas["probability"] >= 0.5).tolist()
    assert shared_areas["trend"].tolist() == areas["trend"].tolist()
    ranked_areas = areas["rank"].dropna().sort_values().index.tolist()
    assert ranked_areas
    assert shared_areas["rank"].dropna().sort_values().index[: len(ranked_areas)].tolist() == ranked_areas


def test_redact_result_withholds_new_fields_and_columns(result, dataset):
    assert_new_fields_are_withheld(forecast, result, dataset)
