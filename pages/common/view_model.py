"""The base class of the object from which a page builds everything that it shows."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

from epicarta.data.errors import ShareableError
from epicarta.models.common.metadata import DatasetMetadata
from epicarta.models.common.settings import Options
from epicarta.pages.common.view_state import ViewState
from epicarta.server.auth.access import get_current_user
from epicarta.server.fit_request import FitRequest
from epicarta.server.results import get_result

ResultT = TypeVar("ResultT")
ThresholdsT = TypeVar("ThresholdsT", bound=Options)
ControlsT = TypeVar("ControlsT", bound=Options)


class StaleResultError(ShareableError):
    """The data, the cache or the playlist changed after the page received its result."""

    def __init__(self) -> None:
        super().__init__("These settings no longer suit the data. Open the page again.")


@dataclass(frozen=True)
class BaseViewModel(Generic[ResultT, ThresholdsT, ControlsT]):
    """A view's `state`, the metadata of its `dataset`, and its `result`, which is already redacted where required.

    A page subclasses it, and adds what its builders have in common as cached properties.
    """

    state: ViewState
    dataset: DatasetMetadata
    result: ResultT

    @property
    def request(self) -> FitRequest:
        """The request for `result`."""
        return self.state.request

    @property
    def thresholds(self) -> ThresholdsT:
        """The analysis's thresholds."""
        return cast(ThresholdsT, self.request.thresholds)

    @property
    def controls(self) -> ControlsT:
        """The page's other live controls."""
        return cast(ControlsT, self.state.controls)

    @property
    def is_shared(self) -> bool:
        """Whether `result` is the shared view of a private dataset."""
        return self.request.is_shared

    @property
    def selected_area(self) -> str | None:
        """The key of the area that contains the selected feature. A map whose features are not areas overrides it."""
        key = self.state.selected
        return key if key in self.dataset.areas.index else None

    def get_secondary_result(self, request: FitRequest) -> Any:
        """Return the result of `request`, redacted like `result`, or None if it is not in the cache yet."""
        return get_result(request, get_current_user())

    def require_secondary_result(self, request: FitRequest) -> Any:
        """Return the result of `request`, which the caller has waited for. Raise `StaleResultError` if it is gone."""
        result = self.get_secondary_result(request)
        if result is None:
            raise StaleResultError
        return result
