"""`get_result` enforces publishing and redaction itself, whatever request a page passes to it."""

from dataclasses import is_dataclass, replace

import pytest

from epicarta.data.errors import InputError
from epicarta.models import overview
from epicarta.models.registry import ANALYSES
from epicarta.server.auth.accounts import Account, Role
from epicarta.server.fit_request import FitRequest
from epicarta.server.publishing.policy import UnpublishedError
from epicarta.server.results import REDACTED_MESSAGE, get_result

ANALYST = Account("analyst", Role.ANALYST)
VIEWER = Account("viewer", Role.VIEWER)
SCREEN = Account("screen", Role.SCREEN)

pytestmark = pytest.mark.usefixtures("served_town")


def build_request(**values):
    return FitRequest.from_view({"analysis": "overview", "dataset": "town"} | values)


@pytest.mark.parametrize("spec", ANALYSES, ids=lambda spec: spec.name)
def test_every_analysis_has_separate_shared_type(spec):
    module = spec.load_module()
    assert is_dataclass(module.SharedFit)
    assert not issubclass(module.SharedFit, module.Fit)
    assert not issubclass(module.Fit, module.SharedFit)
    assert set(spec.locked_thresholds) <= module.Thresholds.model_fields.keys()


@pytest.mark.parametrize(
    ("user", "is_shared", "expected_type"),
    [
        (ANALYST, False, overview.Fit),
        (ANALYST, True, overview.SharedFit),
        (VIEWER, False, overview.SharedFit),
        (SCREEN, False, overview.SharedFit),
    ],
)
def test_only_analyst_gets_exact_result(user, is_shared, expected_type):
    assert type(get_result(build_request(shared=is_shared), user)) is expected_type


def test_viewer_cannot_get_unpublished_settings_or_locked_thresholds():
    for request in (build_request(as_of="2021-05-02"), build_request(analysis="hotspots", risk_hot=3)):
        with pytest.raises(UnpublishedError):
            get_result(request, VIEWER)


def test_secondary_request_is_checked_through_its_parent():
    settings = overview.Settings(as_of="2021-05-02")
    assert get_result(build_request().derive_request("overview", settings), VIEWER) is not None
    with pytest.raises(UnpublishedError):
        get_result(build_request(as_of="2021-04-25").derive_request("overview", settings), VIEWER)


def test_viewer_cannot_read_refusal():
    request = replace(build_request(as_of="2021-03-02"), parent=build_request())
    with pytest.raises(InputError, match="complete week"):
        get_result(request, ANALYST)
    with pytest.raises(InputError, match=REDACTED_MESSAGE):
        get_result(replace(request, settings=overview.Settings(as_of="1999-01-01")), VIEWER)
