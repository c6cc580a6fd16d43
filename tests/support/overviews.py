"""Fits of the overview, as the analyst and as viewers get them."""

from epicarta.models import overview
from epicarta.models.common.metadata import DatasetMetadata
from epicarta.pages.common.view_state import ViewState
from epicarta.pages.overview.view_model import Controls, OverviewViewModel
from epicarta.server.fit_request import FitRequest


def fit_overview(dataset, *, is_shared=False, **settings):
    """Return the overview of `dataset` with `settings`, redacted if it `is_shared`."""
    result = overview.fit(dataset, overview.Settings(**settings))
    return overview.redact_result(result, dataset, overview.Thresholds()) if is_shared else result


def compute_overview_outputs(dataset, **options):
    """Return the outputs of `fit_overview` for `dataset` and `options`."""
    return overview.outputs(fit_overview(dataset, **options), overview.Thresholds())


def build_overview_view_model(dataset, result, week=None, **controls):
    """Return the view model of `result`, an overview of `dataset`, at `week` and with the live `controls`."""
    request = FitRequest.from_view({"analysis": "overview", "dataset": "unserved"})
    view = ViewState(request, Controls(**controls), week=week)
    return OverviewViewModel(view, DatasetMetadata.from_dataset(dataset), result)
