"""The wording of the last week's estimate and reported count."""

from dataclasses import fields

import pytest

from epicarta.models import forecast
from epicarta.models.disclosure import SUPPRESSED, Disclosure
from epicarta.pages.forecast.view_model import ForecastViewModel

SHARED_FIELDS = {field.name: None for field in fields(forecast.SharedFit)} | {"disclosure": Disclosure(False, 5)}


@pytest.mark.parametrize(
    ("estimate", "reported", "is_shared", "expected_text"),
    [
        (1612, 930, False, "about 1,600 (930 reported so far)"),
        (12, 12, False, "12"),
        (15, 10, True, "about 15 (10 reported so far)"),
        (SUPPRESSED, SUPPRESSED, True, "under 5"),
        (SUPPRESSED, 5, True, "under 5 (5 reported so far)"),
    ],
)
def test_last_week_has_estimate_only_where_it_differs(estimate, reported, is_shared, expected_text):
    view_model = ForecastViewModel(None, None, forecast.SharedFit(**SHARED_FIELDS) if is_shared else None)
    assert view_model.format_last_week(estimate, reported) == expected_text
