"""The geometry of the map: areas, or the ellipses of the clusters followed by the circles of the scan."""

import pandas as pd

from epicarta.components.maps.shapes import MapShapes
from epicarta.pages.common.maps import build_area_shapes, build_base_map_url, compute_home_bounds
from epicarta.pages.hotspots.cross_check_layers import CIRCLE_COUNT
from epicarta.pages.hotspots.cross_checks import get_latest_cross_checks
from epicarta.pages.hotspots.view_model import HotSpotsViewModel

ELLIPSE_COLUMNS = ["lat", "lon", "major_km", "minor_km", "angle"]


def build_shapes(view_model: HotSpotsViewModel) -> MapShapes:
    """Return the shapes of every feature that `view_model` can show in any week, with centres snapped to the grid."""
    if view_model.result.is_area_level:
        return build_area_shapes(view_model, view_model.names)
    ellipses = view_model.ellipses.assign(name=view_model.names[view_model.has_shape])
    metrics = view_model.result.get_metrics().loc[ellipses.index]
    weights = metrics["recent_cases" if view_model.is_shared else "cases"].fillna(0).clip(lower=1).to_numpy()
    features = pd.concat([ellipses, _build_padded_circles(view_model)])
    return MapShapes(
        base_url=build_base_map_url(view_model.request.dataset, view_model.dataset),
        keys=features["key"].tolist(),
        names=features["name"].tolist(),
        bounds=compute_home_bounds(ellipses, weights),
        ellipses=features[ELLIPSE_COLUMNS].to_numpy().tolist(),
    )


def _build_padded_circles(view_model: HotSpotsViewModel) -> pd.DataFrame:
    """Return `ELLIPSE_COLUMNS`, `key` and `name` of `CIRCLE_COUNT` circles. Unused ones are never drawn."""
    unused_keys = [f"unused-{index}" for index in range(CIRCLE_COUNT)]
    padding = pd.DataFrame({"key": unused_keys, "name": "", "lat": 0.0, "lon": 0.0})
    padding = padding.assign(major_km=1.0, minor_km=1.0, angle=0.0)
    cross_checks = get_latest_cross_checks(view_model)
    if cross_checks is None:
        return padding
    circles = cross_checks.circles.assign(name=cross_checks.scan_signals["name"])
    return pd.concat([circles, padding]).head(CIRCLE_COUNT)
