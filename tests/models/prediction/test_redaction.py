"""What the shared view gets of `prediction.Fit`."""

import numpy as np
import pytest

from epicarta.models import prediction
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
    return prediction.fit(dataset)


@pytest.fixture(scope="module")
def shared_result(result, dataset):
    return prediction.redact_result(result, dataset, prediction.Thresholds())


WEEKLY_COUNT_FACTORS = 7 * AREA_TABLE["people"].to_numpy() / 1e5


def test_observed_rates_are_those_of_shared_counts(shared_result, dataset):
    expected_counts = get_shared_counts(dataset).cases.periods.areas
    np.testing.assert_allclose(shared_result.observed * WEEKLY_COUNT_FACTORS, expected_counts)


def test_estimates_are_analysts_rounded_to_five_cases(shared_result, result):
    shared_counts = (shared_result.predicted * WEEKLY_COUNT_FACTORS).round(6)
    counts = result.predicted.loc[shared_counts.index] * WEEKLY_COUNT_FACTORS
    np.testing.assert_array_equal(shared_counts, ((counts / 5).round() * 5).where(counts.round() >= 5, SUPPRESSED))


def test_ranking_is_analysts_without_suppressed_estimates(shared_result, result):
    assert (shared_result.predicted == SUPPRESSED).any(axis=None)
    for index, (week, rates) in enumerate(shared_result.predicted.iterrows()):
        areas = result.list_highest_areas(result.predicted.index.get_loc(week))
        assert shared_result.list_highest_areas(index).tolist() == [area for area in areas if rates[area] > 0]


def test_initial_phase_has_no_observed_rate_and_omits_areas_under_limit(result, dataset):
    shared_result = prediction.redact_result(
        prediction.fit(dataset, prediction.Settings(phase="initial")), dataset, prediction.Thresholds()
    )
    assert shared_result.predicted.index.tolist() == [7, 14, 21, 28]
    assert shared_result.observed.isna().all(axis=None)
    is_under_limit = (get_shared_counts(dataset).cases.periods.areas == SUPPRESSED).all()
    assert (shared_result.areas["role"] == prediction.Role.EXCLUDED).tolist() == is_under_limit.tolist()
    assert prediction.outputs(shared_result, prediction.Thresholds()).tables["predictions"].empty


def test_redact_result_withholds_new_fields_and_columns(result, dataset):
    assert_new_fields_are_withheld(prediction, result, dataset)
