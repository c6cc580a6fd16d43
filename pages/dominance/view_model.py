"""The view model of the dominance page."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import pandas as pd

from epicarta.models import dominance
from epicarta.models.dominance import Fit, SharedFit, Status, Thresholds
from epicarta.pages.common.view_model import BaseViewModel
from epicarta.pages.common.view_state import NoControls

STATUS_TOKENS = {Status.DRIVER: "urgent", Status.CANDIDATE: "warm", Status.FOLLOWER: "cool", Status.EXCLUDED: "none"}


class Neighbours(NamedTuple):
    """The keys of the `targets` of one area's links, and of the `sources` of the links to it."""

    targets: pd.Index
    sources: pd.Index


class NeighbourLabels(NamedTuple):
    """The page's text for each field of `Neighbours`."""

    targets: str
    sources: str


@dataclass(frozen=True)
class DominanceViewModel(BaseViewModel[Fit | SharedFit, Thresholds, NoControls]):
    """A dominance fit, classified at the thresholds of the view."""

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row for each area. In the shared view it has no count, `norm`, `stability` or `growth_ratio`."""
        if isinstance(self.result, Fit):
            return _classify_areas(self.result, self.thresholds)
        return self.result.areas

    @property
    def neighbours(self) -> Neighbours:
        """The areas that are linked to the selected one."""
        return _find_neighbours(self.result, self.selected_area)

    @property
    def neighbour_labels(self) -> NeighbourLabels:
        """The labels of `neighbours`, which depend on whether the fit has lags."""
        if self.result.lag_days:
            return NeighbourLabels(targets="Comes after it", sources="Comes before it")
        return NeighbourLabels(targets="Moved by it", sources="Moves it")


# The map, the panel and the area card each build a view model at every step of a slider, so these two are cached.
_classify_areas = lru_cache(maxsize=32)(dominance.classify)


@lru_cache(maxsize=256)
def _find_neighbours(result: Fit | SharedFit, area: str | None) -> Neighbours:
    links = result.link_table
    return Neighbours(
        targets=pd.Index(links["target"][links["source"] == area]),
        sources=pd.Index(links["source"][links["target"] == area]),
    )
