import pytest

from epicarta.data.errors import InputError
from epicarta.models import hotspots
from epicarta.models.hotspots import Rule, Settings, Thresholds
from epicarta.server.fit_request import FitRequest


@pytest.mark.parametrize(
    ("values", "expected_rule"),
    [
        ({}, Rule.RECENT),
        ({"as_of": "2021-03-14", "density": "", "preset": None}, Rule.RECENT),
        ({"ratio": "2"}, Rule.RECENT),
        ({"rule": "paper"}, Rule.PAPER),
        ({"density": "0"}, Rule.PAPER),
        ({"activity": "0.7"}, Rule.PAPER),
        ({"risk_hot": "5"}, Rule.PAPER),
        ({"risk_other": "5"}, Rule.PAPER),
        ({"preset": "calibrated"}, Rule.PAPER),
        ({"calibration_end": "2021-01-31"}, Rule.PAPER),
        ({"rule": "recent", "density": "25", "preset": "paper", "calibration_end": "2021-01-31"}, Rule.RECENT),
    ],
)
def test_rule_is_inferred_from_named_options_and_survives_serialization(values, expected_rule):
    request = FitRequest.from_view({"analysis": "hotspots", "dataset": "demo", **values})
    assert request.settings.rule is expected_rule
    assert FitRequest.from_json(request.to_json()) == request


def test_calibration_dates_select_paper_rule_in_constructor():
    assert Settings(calibration_start="2021-01-01").rule is Rule.PAPER


@pytest.mark.parametrize("flags", [{"rule": "recent", "density": "25"}, {"ratio": "2", "density": "25"}])
def test_threshold_of_other_rule_is_rejected(flags):
    with pytest.raises(InputError, match="does not apply under rule="):
        Thresholds.parse(flags)


def test_unknown_rule_is_rejected():
    with pytest.raises(InputError, match="rule"):
        Settings.parse({"rule": "newest"})


def test_paper_threshold_keeps_its_meaning_on_fit_of_recent_rule(demo_fit):
    table = hotspots.classify(demo_fit, Thresholds(density=25))
    assert table["status"].isin(hotspots.HOT_SPOT_STATUSES).equals(table["density"] > 25)
