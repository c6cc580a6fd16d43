"""The positions and covariates of areas, as inputs for models."""

import numpy as np
import pandas as pd
import pyproj

from epicarta.data.dataset import Dataset
from epicarta.models.common.kernels import FloatArray, IntArray

_GEOCENTRIC_TRANSFORMER = pyproj.Transformer.from_pipeline("+proj=cart +ellps=WGS84")


def convert_to_geocentric_km(lat: FloatArray, lon: FloatArray) -> FloatArray:
    """Return the Earth-centred Cartesian coordinates of `lat` and `lon`, with shape (points, 3).

    Euclidean distances between them are within 0.1% of geodesic distances, up to 900 km.
    """
    coordinates_m = _GEOCENTRIC_TRANSFORMER.transform(lon, lat, np.zeros(len(lat)))
    return np.asarray(np.column_stack(coordinates_m) / 1000)


def compute_positions_km(areas: pd.DataFrame) -> FloatArray:
    """Return the geocentric position of each of `areas`, with shape (areas, 3).

    An area without coordinates gets the mean position of its group, or else of all areas.
    """
    lat, lon = areas[["lat", "lon"]].to_numpy().T
    positions = pd.DataFrame(convert_to_geocentric_km(lat, lon), areas.index).replace(np.inf, np.nan)
    group_means = positions.groupby(areas["group"]).transform("mean")
    return np.asarray(positions.fillna(group_means).fillna(positions.mean()).fillna(0).to_numpy())


def partition_points(points: FloatArray, rows: IntArray, max_size: int) -> list[IntArray]:
    """Return the indices `rows` of `points` in the leaves of a k-d tree, with at most `max_size` in each."""
    if len(rows) <= max_size:
        return [rows]
    widest_axis = np.ptp(np.quantile(points[rows], [0.1, 0.9], axis=0), axis=0).argmax()
    sorted_rows = rows[np.argsort(points[rows, widest_axis], kind="stable")]
    return [leaf for half in np.array_split(sorted_rows, 2) for leaf in partition_points(points, half, max_size)]


def build_feature_table(dataset: Dataset) -> pd.DataFrame:
    """Return the covariates and the population of each area of `dataset`, without constant columns."""
    table = dataset.covariates.assign(population=dataset.areas["population"])
    return table.loc[:, table.nunique() > 1]


def compute_percentiles(table: pd.DataFrame) -> pd.DataFrame:
    """Return the percentile rank of each value of `table` in its column, from 0 to 1, with 0.5 for NaN."""
    return ((table.rank() - 0.5) / table.count()).fillna(0.5)
