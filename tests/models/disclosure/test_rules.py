import numpy as np
import pandas as pd
import pytest

from epicarta.models.disclosure import SUPPRESSED, Disclosure, floor_to_class, format_class, mask_suppressed

PRIVATE = Disclosure(public=False, min_count=5)
BREAKS = (0, 1, 2, 5)


def test_counts_are_suppressed_or_rounded_and_unknown_stays_distinct():
    counts = pd.Series([np.nan, 0, 4, 5, 7, 8, 1233])
    shared_counts = PRIVATE.round_counts(counts)
    np.testing.assert_array_equal(shared_counts, [np.nan, SUPPRESSED, SUPPRESSED, 5, 5, 10, 1235])
    assert shared_counts.map(PRIVATE.format_count).tolist() == ["–", "under 5", "under 5", "5", "5", "10", "1,235"]
    assert mask_suppressed(shared_counts).isna().sum() == 3


@pytest.mark.parametrize("min_count", [1, 3, 6, 10, 11])
def test_shared_count_reaches_any_limit_and_is_within_four(min_count):
    counts = np.arange(min_count, 40)
    shared_counts = Disclosure(public=False, min_count=min_count).round_counts(counts)
    assert shared_counts.min() >= min_count
    assert np.abs(shared_counts - counts).max() <= 4


@pytest.mark.parametrize(
    ("rounding", "expected"),
    [
        (np.rint, [SUPPRESSED, 5, 95, 120, 1200]),
        (np.floor, [SUPPRESSED, SUPPRESSED, 95, 120, 1200]),
        (np.ceil, [SUPPRESSED, 5, 100, 130, 1300]),
    ],
)
def test_estimates_have_two_significant_digits(rounding, expected):
    np.testing.assert_array_equal(PRIVATE.round_estimates(np.array([3.9, 4.6, 97, 123, 1234]), rounding), expected)


def test_nowcast_is_withheld_with_its_count_and_equals_close_count():
    estimates = PRIVATE.round_nowcast(np.array([9, 1236, 1490]), np.array([SUPPRESSED, 1235, 1235]))
    np.testing.assert_array_equal(estimates, [np.nan, 1235, 1500])


def test_values_become_legend_classes():
    classes = floor_to_class(np.array([-3, 1, 4.9, 70, np.nan]), BREAKS)
    np.testing.assert_array_equal(classes, [0, 1, 2, 5, np.nan])
    assert [format_class(value, BREAKS) for value in classes] == ["under 1", "1 to 2", "2 to 5", "5 or more", "–"]
