"""View models of the hot-spot page that need no server."""

from contextlib import suppress
from dataclasses import dataclass

from epicarta.data.dataset import Dataset
from epicarta.data.errors import InputError
from epicarta.models import runner
from epicarta.models.common.metadata import DatasetMetadata
from epicarta.models.disclosure.redaction import redact_fit
from epicarta.pages.common.view_state import ViewState
from epicarta.pages.hotspots.page import PAGE
from epicarta.pages.hotspots.view_model import Controls, HotSpotsViewModel
from epicarta.server.fit_request import FitRequest


@dataclass(frozen=True)
class SynchronousViewModel(HotSpotsViewModel):
    """A view model that fits the secondary results of `analyses` on `source` when they are read. Others are pending."""

    source: Dataset
    analyses: tuple[str, ...]

    def get_secondary_result(self, request):
        """Return the result of `request`, or None if it is pending or refused."""
        with suppress(InputError):
            return compute_result(request, self.source) if request.analysis in self.analyses else None
        return None


def compute_result(request, dataset):
    """Return the cached fit of `request` on `dataset`, redacted if the request is shared."""
    result = runner.run(request.spec.load_module().fit, dataset, request.settings)
    return redact_fit(request.spec, result, dataset, request.thresholds) if request.is_shared else result


def create_view_model(dataset, analyses=(), **values):
    """Return the view model of `dataset` for the query `values`, with the secondary results of `analyses`."""
    request = FitRequest.from_view({"analysis": "hotspots", "dataset": dataset.name, **values})
    return SynchronousViewModel(
        state=ViewState.from_json(values, request, Controls),
        dataset=DatasetMetadata.from_dataset(dataset),
        result=compute_result(request, dataset),
        source=dataset,
        analyses=tuple(analyses),
    )


def cache_page_fits(dataset, **values):
    """Return the view model of `dataset` for `values`, after caching every fit for which its page would start a job."""
    view_model = create_view_model(dataset, ["signals", "replay", "aberrations", "forecast"], **values)
    for fit in PAGE.secondary_fits:
        if fit.is_needed(view_model, "table"):
            view_model.get_secondary_result(fit.build_request(view_model))
    return view_model
