"""Distances and overlaps of clusters, as bivariate Gaussians with the parameters `ELLIPSE_COLUMNS`."""

from itertools import chain

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from epicarta.data.builders.geometry import wrap_longitude
from epicarta.models.common.geography import convert_to_geocentric_km
from epicarta.models.common.kernels import FloatArray, IntArray
from epicarta.models.common.shapes import compute_ellipse_axes
from epicarta.models.disclosure import KM_PER_DEGREE

ELLIPSE_COLUMNS = ["lat", "lon", "var_east_km2", "var_north_km2", "cov_km2"]
POINTS_PER_LEAF = 128
SEARCH_MARGIN = 1.1  # allows for the difference between geocentric distances and those in an ellipse's plane


def compute_overlap(first: FloatArray, second: FloatArray) -> FloatArray:
    """Return the Bhattacharyya coefficient of each pair of rows of `first` and `second`, both of shape (pairs, 5).

    The coefficient is 1 for identical Gaussians and tends to 0 for disjoint ones.
    """
    pooled = (first + second) / 2
    pooled[:, :2] = first[:, :2]  # the pooled covariance around the first centre
    squared_distances = compute_squared_mahalanobis(pooled.T, second[:, 0], second[:, 1])
    determinant_product = _compute_determinants(first) * _compute_determinants(second)
    return np.asarray(
        np.exp(-squared_distances / 8) * determinant_product**0.25 / np.sqrt(_compute_determinants(pooled))
    )


def find_contained_points(
    clusters: pd.DataFrame, lat: FloatArray, lon: FloatArray, radius_sd: float
) -> tuple[IntArray, IntArray]:
    """Return the row indices of `clusters` and the indices of the points `lat`, `lon` within `radius_sd` of them."""
    ellipses = clusters[ELLIPSE_COLUMNS].to_numpy()
    search_radii_km = SEARCH_MARGIN * radius_sd * compute_ellipse_axes(clusters)["major_km"].to_numpy()
    # The tree serves one batch of queries, so its options minimize the build time.
    tree = KDTree(convert_to_geocentric_km(lat, lon), POINTS_PER_LEAF, compact_nodes=False, balanced_tree=False)
    centres_km = convert_to_geocentric_km(ellipses[:, 0], ellipses[:, 1])
    candidate_lists = tree.query_ball_point(centres_km, search_radii_km, return_sorted=False)
    ellipse_indices = np.arange(len(ellipses)).repeat([len(candidates) for candidates in candidate_lists])
    point_indices = np.fromiter(chain.from_iterable(candidate_lists), np.int64)
    distances = compute_squared_mahalanobis(ellipses[ellipse_indices].T, lat[point_indices], lon[point_indices])
    is_inside = distances <= radius_sd**2
    return ellipse_indices[is_inside], point_indices[is_inside]


def compute_squared_mahalanobis(ellipse: FloatArray, lat: FloatArray, lon: FloatArray) -> FloatArray:
    """Return the squared Mahalanobis distances of the points `lat`, `lon` from `ellipse`, shape (5,) or (5, points)."""
    centre_lat, centre_lon, var_east_km2, var_north_km2, cov_km2 = ellipse
    north_km = (lat - centre_lat) * KM_PER_DEGREE
    east_km = wrap_longitude(lon - centre_lon) * KM_PER_DEGREE * np.cos(np.radians(centre_lat))
    quadratic_form = var_north_km2 * east_km**2 - 2 * cov_km2 * east_km * north_km + var_east_km2 * north_km**2
    return np.asarray(quadratic_form / (var_east_km2 * var_north_km2 - cov_km2**2))


def _compute_determinants(ellipses: FloatArray) -> FloatArray:
    _, _, var_east_km2, var_north_km2, cov_km2 = ellipses.T
    return np.asarray(var_east_km2 * var_north_km2 - cov_km2**2)
