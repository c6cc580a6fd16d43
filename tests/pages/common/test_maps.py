import geopandas as gpd
import numpy as np
import shapely

from epicarta.pages.common.maps import compute_home_bounds


def test_home_bounds_cover_whole_areas_and_exclude_outlier():
    adjacent_boxes = [shapely.box(index / 10, 50, index / 10 + 0.1, 54) for index in range(60)]
    outlier_box = shapely.box(-170, 50, -169, 51)
    centres = {"lat": 52.0, "lon": [*np.arange(60) / 10, -169.5]}
    areas = gpd.GeoDataFrame(centres, geometry=[*adjacent_boxes, outlier_box])
    np.testing.assert_allclose(compute_home_bounds(areas, np.ones(61)), [[50, 0], [54, 6]], atol=0.1)
