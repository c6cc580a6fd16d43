"""The priority list of the hot spots, as the pins of the overview's map and the ranking of its slides."""

from epicarta.components.maps.payload import RankingItem
from epicarta.data.errors import ShareableError
from epicarta.pages.common.definition import SecondaryFit
from epicarta.pages.common.prefetching import NOT_PUBLISHED
from epicarta.pages.common.priorities import build_ranking_item
from epicarta.pages.common.summaries import build_summary_view, get_priority_page, list_priorities
from epicarta.pages.common.views import ViewModel
from epicarta.pages.overview.view_model import OverviewViewModel
from epicarta.server.fit_request import FitRequest

RANKING_LENGTH = 5


def build_priority_ranking(priority_view_model: ViewModel) -> list[RankingItem]:
    """Return the first priorities of `priority_view_model`, each with its area as the feature."""
    priorities = list_priorities(priority_view_model, RANKING_LENGTH)
    return [build_ranking_item(priority, priority.area or "") for priority in priorities]


def _build_request(view_model: OverviewViewModel) -> FitRequest:
    view = build_summary_view(view_model.state, get_priority_page())
    if view is None:
        raise ShareableError(NOT_PUBLISHED.message)
    return view.request


def _is_needed(view_model: OverviewViewModel, _tab_key: str | None) -> bool:
    return not view_model.dataset.missing_inputs.get(get_priority_page().analysis)


PRIORITY_FIT = SecondaryFit("priorities", "Priority list", _build_request, _is_needed)
