import numpy as np
import pytest

from epicarta.components.formatting import format_count, format_number, format_percent


@pytest.mark.parametrize(
    ("value", "expected"),
    [(12345.6, "12,346"), (12.34, "12.3"), (-0.456, "−0.46"), (0.00123, "0.0012"), (7.0, "7"), (np.nan, "–")],
)
def test_format_number_chooses_decimals_by_magnitude(value, expected):
    assert format_number(value) == expected


def test_value_that_rounds_to_zero_has_no_sign():
    assert [format_percent(change) for change in (-0.004, 0.004, -0.006, 0.006)] == ["0%", "0%", "−1%", "+1%"]
    assert format_count(-0.2) == format_number(-0.0) == "0"
    assert format_number(-0.00001) == "0.0000"
