"""The typed form of the values that a page holds in the browser."""

from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from epicarta.components.maps.shapes import Bounds
from epicarta.models.common.settings import Options
from epicarta.server.fit_request import FitRequest, JsonObject

MAX_LATITUDE = 90
MAX_LONGITUDE = 720  # a map across the antimeridian has longitudes past 180


class NoControls(Options):
    """The controls of a page whose only live controls are thresholds."""


@dataclass(frozen=True)
class ViewState:
    """What one page shows: the `request` for its result, with its thresholds, and the state of the interface.

    `controls` are the page's other live controls. `selected` is the key of a map feature, `week` that of a stop of the
    time slider, and `extent` the part of the map in view. A view that `is_initial` comes from a URL.
    `home_settings` are the query parameters of the home page's settings, which the area card uses on every page.
    """

    request: FitRequest
    controls: Options
    selected: str | None = None
    week: str | None = None
    extent: Bounds | None = None
    tab: str | None = None
    is_dragging: bool = False
    is_tab_hidden: bool = False
    is_initial: bool = False
    home_settings: tuple[tuple[str, str], ...] = ()

    @classmethod
    def from_json(cls, values: JsonObject, request: FitRequest, controls_type: type[Options]) -> "ViewState":
        """Parse the `values` that accompany `request`. An invalid control of `controls_type` takes its default."""
        return cls(
            request=request,
            controls=controls_type.parse_leniently(values),
            selected=_parse_text(values.get("selected")),
            week=_parse_text(values.get("week")),
            extent=parse_extent(values.get("extent")),
            tab=_parse_text(values.get("tab")),
            is_dragging=bool(values.get("is_dragging")),
            is_tab_hidden=bool(values.get("is_tab_hidden")),
        )

    def find_week_index(self, keys: Sequence[str]) -> int:
        """Return the index of the last of the sorted `keys` that is not after `week`. By default, the last index."""
        if self.week is None:
            return len(keys) - 1
        return max(bisect_right(keys, self.week) - 1, 0)


def parse_extent(text: object) -> Bounds | None:
    """Return the two corners in `text`, which has the form `south_west_north_east`, or None if it is invalid."""
    with suppress(ValueError):
        corners = np.array(str(text).split("_"), float).reshape(2, 2)
        if (corners[0] < corners[1]).all() and (np.abs(corners) <= [MAX_LATITUDE, MAX_LONGITUDE]).all():
            return [list(corner) for corner in corners.tolist()]
    return None


def _parse_text(value: object) -> str | None:
    return None if value in (None, "") else str(value)
