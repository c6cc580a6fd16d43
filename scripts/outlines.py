"""Rebuild the base map and the demo's outlines from the npm packages world-atlas 2.0.2 and us-atlas 3.0.1.

Usage: python scripts/outlines.py WORLD_ATLAS_DIRECTORY US_ATLAS_DIRECTORY
"""

import sys
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

ROOT = Path(__file__).parent.parent
WORLD_BOUNDS = shapely.box(-180, -85, 180, 85)


def split_at_antimeridian(polygon):
    """Return `polygon` as a valid geometry within `WORLD_BOUNDS`, split where it crosses 180°."""
    rings = [shapely.get_coordinates(ring) for ring in shapely.get_rings(polygon)]
    shell, *holes = (np.column_stack([np.unwrap(xy[:, 0], period=360), xy[:, 1]]) for xy in rings)
    unwrapped = shapely.make_valid(shapely.Polygon(shell, holes), method="structure", keep_collapsed=False)
    copies = (shapely.transform(unwrapped, lambda xy, lon=lon: np.add(xy, [lon, 0])) for lon in (-360, 0, 360))
    return shapely.union_all([copy.intersection(WORLD_BOUNDS) for copy in copies])


def write_land(world_atlas, us_atlas):
    """Write the countries in the directory `world_atlas` and the states in `us_atlas` to assets/land.parquet."""
    countries = gpd.read_file(world_atlas / "countries-10m.json", layer="countries")
    states = gpd.read_file(us_atlas / "states-10m.json", layer="states")
    countries = countries[~countries["name"].isin(["Antarctica", "United States of America"])]
    land = pd.concat([countries, states[states["id"] < "60"]]).geometry.explode()
    land = land[~land.is_empty].map(split_at_antimeridian).simplify(0.004).set_precision(1 / 1024).explode()
    land = gpd.GeoDataFrame(geometry=land[land.area > 0].to_numpy(), crs=4326)
    land.to_parquet(ROOT / "assets/land.parquet", compression="zstd", compression_level=19)


def write_demo_areas(us_atlas):
    """Write the counties of Kentucky in the directory `us_atlas` to data/demo/areas.geojson."""
    counties = gpd.read_file(us_atlas / "counties-10m.json", layer="counties")
    kentucky = counties[counties["id"].str.startswith("21")].rename(columns={"id": "code"})
    kentucky = kentucky.sort_values("code").set_crs(4326)
    kentucky.to_file(ROOT / "data/demo/areas.geojson", coordinate_precision=4, rfc7946=True, write_name=False)


if __name__ == "__main__":
    world_atlas_directory, us_atlas_directory = map(Path, sys.argv[1:])
    write_land(world_atlas_directory, us_atlas_directory)
    write_demo_areas(us_atlas_directory)
