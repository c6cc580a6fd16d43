"""The geometry of a map's features, which the browser receives once per fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

Bounds = list[list[float]]  # [[south, west], [north, east]]


@dataclass(frozen=True)
class MapShapes:
    """The features of a map: areas of the base map, unless it has `ellipses` or `has_arcs`."""

    base_url: str  # serves `BaseMap.to_json`
    keys: Sequence[str]  # one per feature, in the order of the layer table
    names: Sequence[str]
    bounds: Bounds | None  # the default extent, or None for that of the base map
    ellipses: Sequence[Sequence[float]] | None = None  # lat, lon, major_km, minor_km and angle of each feature
    has_arcs: bool = False  # the features are network nodes, which each payload positions
    initial_bounds: Bounds | None = None  # the extent that the URL requests

    def to_json(self) -> dict[str, Any]:
        """Return the fields as a JSON object for assets/js/map.js."""
        return dict(vars(self))
