"""What the shared view gets of `topics.Fit`."""

import numpy as np
import pytest

from epicarta.models import topics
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
    return topics.fit(dataset)


@pytest.fixture(scope="module")
def shared_result(result, dataset):
    return topics.redact_result(result, dataset, topics.Thresholds())


def test_community_incidence_is_class_of_analysts(shared_result, result):
    shared_profiles = topics.build_community_profiles(shared_result, topics.Thresholds())
    profiles = topics.build_community_profiles(result, topics.Thresholds())
    ratios = (profiles["cases"] / shared_profiles["cases"]).dropna()
    assert not ratios.empty
    assert ratios.between(1, 5 / 3).all()
    assert topics.format_headline(shared_profiles) == topics.format_headline(profiles)


def test_quintile_is_analysts_for_areas_that_reach_limit(shared_result, result, dataset):
    is_shown = (get_shared_counts(dataset).cases.periods.areas != SUPPRESSED).any()
    assert shared_result.quintiles.columns.tolist() == ["cases"]
    np.testing.assert_array_equal(shared_result.quintiles["cases"], result.quintiles["cases"].where(is_shown))


def test_redact_result_withholds_new_fields_and_columns(result, dataset):
    assert_new_fields_are_withheld(
        topics, result, dataset, matrix_fields=["shares", "word_counts", "word_probabilities"]
    )
