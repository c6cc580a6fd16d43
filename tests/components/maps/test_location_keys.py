import numpy as np
import pandas as pd
import pytest

from epicarta.components.maps.location_keys import (
    KM_PER_DEGREE,
    build_location_keys,
    get_location_kind,
    resolve_location_key,
)


def build_ellipses(**rows):
    """Return ellipses on the equator from `rows` of east offset, major and minor axis in km, and angle, by key."""
    table = pd.DataFrame(rows, ["lon", "major_km", "minor_km", "angle"]).T
    return table.assign(lat=0.0, lon=table["lon"] / KM_PER_DEGREE)


def build_key(east_km, north_km):
    centre = pd.DataFrame({"lat": [north_km / KM_PER_DEGREE], "lon": [east_km / KM_PER_DEGREE]})
    return build_location_keys("cluster", centre).iloc[0]


def test_concentric_ellipses_have_distinct_keys():
    keys = build_location_keys("cluster", pd.DataFrame({"lat": [-1.5, -1.5, 2], "lon": 181.0}))
    assert keys.tolist() == ["cluster_-1.50000_181.00000", "cluster_-1.50000_181.00000_2", "cluster_2.00000_181.00000"]
    assert set(map(get_location_kind, keys)) == {"cluster"}


@pytest.mark.parametrize("key", [None, "", "3", "area:A", "cluster_nan_nan", "cluster_1_2"])
def test_other_keys_have_no_kind(key):
    assert get_location_kind(key) is None


@pytest.mark.parametrize(
    ("east_km", "north_km", "expected_key"),
    [(0.1, 0, "small"), (3, 0, "large"), (50, 7, "vertical"), (53, 0, None), (25, 0, None)],
)
def test_key_resolves_to_densest_ellipse_that_contains_it(east_km, north_km, expected_key):
    ellipses = build_ellipses(large=(0, 5, 5, 0), small=(0.3, 0.3, 0.3, 0), vertical=(50, 4, 1, np.pi / 2))
    assert resolve_location_key(build_key(east_km, north_km), ellipses, 2, 0) == expected_key


def test_key_resolves_to_nothing_without_ellipses():
    assert resolve_location_key(build_key(0, 0), build_ellipses().astype(float), 2, 0) is None
