"""A sample of benchmarks/shared_weeks.py."""

from datetime import date

import pytest

from epicarta.data.load import load_dataset
from tests.support.overviews import compute_overview_outputs
from tests.support.shared_views import compare_shared_view


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spec_name", "as_of", "headline"),
    [
        ("kaohsiung", date(2011, 11, 20), "110 cases, about as many as the week before."),  # 108 cases
        ("tainan-notified", date(2007, 10, 17), "in the 7 days to"),  # a Wednesday
        ("flu", date(2007, 4, 9), "35 cases, down 59% on the week before."),  # 36 cases, down 58%
    ],
)
def test_shared_view_of_small_season_equals_the_analysts(real, spec_name, as_of, headline):
    dataset = load_dataset(real(spec_name))
    assert headline in compute_overview_outputs(dataset, is_shared=True, as_of=as_of).headline
    comparison = compare_shared_view(dataset, as_of)
    assert comparison.max_count_error <= 4
    assert comparison.checks["trends"]
    assert {name: checks for name, checks in comparison.checks.items() if not all(checks)} == {}
