import numpy as np
import pandas as pd
import pyproj

from epicarta.models.common.shapes import build_display_ellipses
from epicarta.models.disclosure import Disclosure


def test_private_ellipses_snap_to_250_metre_grid_and_are_one_cell_wide():
    rng = np.random.default_rng(0)
    centres = {"lat": rng.uniform(50, 50.009, 2000), "lon": rng.uniform(10, 10.014, 2000)}
    clusters = pd.DataFrame(centres).assign(var_east_km2=0.01, var_north_km2=0.01, cov_km2=0.0)
    ellipses = build_display_ellipses(clusters, Disclosure(public=False, min_count=5))
    geodesic = pyproj.Geod(ellps="WGS84")
    _, _, displacement_m = geodesic.inv(clusters["lon"], clusters["lat"], ellipses["lon"], ellipses["lat"])
    cell_count = len(ellipses[["lat", "lon"]].drop_duplicates())
    assert 16 <= cell_count <= 25  # one square kilometre, not aligned with the grid
    assert displacement_m.max() < 125 * np.sqrt(2) + 2
    assert (2 * ellipses["minor_km"] >= 0.25).all()
