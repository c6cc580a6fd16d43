import geopandas as gpd
import numpy as np
import pytest
import shapely

from epicarta.data.builders.geometry import find_containing_shapes


@pytest.mark.parametrize("seed", range(3))
def test_find_containing_shapes_matches_geopandas_spatial_join(seed):
    rng = np.random.default_rng(seed)
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(rng.uniform(0, 5, (60, 2)))))
    shapes = np.append(shapely.difference(cells[5:], shapely.Point(2, 2).buffer(0.5)), None)
    lon, lat = rng.uniform(-6, 11, (2, 5000))
    joined = gpd.GeoDataFrame(geometry=shapely.points(lon, lat)).sjoin(gpd.GeoDataFrame(geometry=shapes), how="left")
    np.testing.assert_array_equal(find_containing_shapes(shapes, lon, lat), joined["index_right"].fillna(-1))
