"""The Getis-Ord Gi* statistic of one week's empirical Bayes rates."""

import geopandas as gpd
import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.spatial import KDTree
from scipy.special import ndtr, pdtr, pdtrc

from epicarta.models.common.geography import convert_to_geocentric_km
from epicarta.models.common.kernels import FloatArray

MIN_AREA_COUNT = 8
ISLAND_NEIGHBOUR_COUNT = 4


def build_spatial_weights(areas: gpd.GeoDataFrame) -> csr_array:
    """Return the binary queen contiguity matrix of `areas`, with ones on the diagonal.

    An island, or an area without a polygon, gets its `ISLAND_NEIGHBOUR_COUNT` nearest areas as neighbours.
    """
    area_count = len(areas)
    rows, columns = areas.sindex.query(areas.geometry, predicate="intersects")
    islands = np.setdiff1d(np.arange(area_count), rows[rows != columns])
    positions_km = convert_to_geocentric_km(areas["lat"].to_numpy(), areas["lon"].to_numpy())
    _, nearest_indices = KDTree(positions_km).query(positions_km[islands], ISLAND_NEIGHBOUR_COUNT + 1)
    rows = np.r_[rows, islands.repeat(ISLAND_NEIGHBOUR_COUNT + 1)]
    columns = np.r_[columns, nearest_indices.ravel()]
    adjacency = csr_array((np.ones(len(rows)), (rows, columns)), (area_count, area_count))
    return (adjacency + eye_array(area_count)).sign()


def compute_gi_star(cases: FloatArray, exposure: FloatArray, weights: csr_array) -> FloatArray:
    """Return the Gi* z-scores and their two-sided p-values after Benjamini-Hochberg adjustment, shape (2, areas).

    `cases` and `exposure` have shape (areas,), and `weights` is from `build_spatial_weights`. Both results are NaN
    where `cases` is. A few isolated cases can give a large z-score, so the p-value is the larger of the z-score's and
    that of the neighbourhood's count under a Poisson distribution.
    """
    # These imports take two seconds, which would delay the start of the server.
    from esda import G_Local
    from libpysal.graph import Graph
    from scipy.stats import false_discovery_control

    is_known = ~np.isnan(cases)
    result = np.where(is_known, [[0.0], [1.0]], np.nan)
    if is_known.sum() < MIN_AREA_COUNT:
        return result
    cases = cases[is_known]
    exposure = exposure[is_known]
    weights = weights[is_known][:, is_known]
    rates = compute_empirical_bayes_rates(cases, exposure)
    if np.ptp(rates) == 0:
        return result
    with np.errstate(divide="ignore", invalid="ignore"):  # undefined for an area that is adjacent to all others
        z_scores = G_Local(rates, Graph.from_sparse(weights), "B", permutations=0, star=True).Zs
    z_scores[~np.isfinite(z_scores)] = 0
    observed = weights @ cases
    expected = weights @ exposure * cases.sum() / exposure.sum()
    poisson_tails = np.where(z_scores > 0, pdtrc((observed - 1).clip(0), expected), pdtr(observed, expected))
    p_values = (2 * np.maximum(ndtr(-np.abs(z_scores)), poisson_tails)).clip(max=1)
    result[:, is_known] = z_scores, false_discovery_control(p_values)
    return result


def compute_empirical_bayes_rates(cases: FloatArray, exposure: FloatArray) -> FloatArray:
    """Return Marshall's global empirical Bayes estimates of `cases / exposure`.

    If the rates are not overdispersed, every estimate is the overall rate.
    """
    rates = cases / exposure
    overall_rate = cases.sum() / exposure.sum()
    prior_variance = np.average((rates - overall_rate) ** 2, weights=exposure) - overall_rate / exposure.mean()
    reliability = prior_variance / (prior_variance + overall_rate / exposure) if prior_variance > 0 else 0
    return np.asarray(overall_rate + (rates - overall_rate) * reliability)
