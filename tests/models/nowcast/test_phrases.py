import pytest

from epicarta.models.nowcast import round_estimate


@pytest.mark.parametrize(("estimate", "reported", "expected"), [(1612, 930, 1600), (1645, 1640, 1645), (7.4, 3, 7)])
def test_rounding_keeps_estimate_apart_from_reported_count(estimate, reported, expected):
    assert round_estimate(estimate, reported) == expected
