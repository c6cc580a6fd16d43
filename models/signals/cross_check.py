"""Agreement of the scan and the Gi* trends with the clusters of a hot-spot fit."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from epicarta.models.common.geography import convert_to_geocentric_km
from epicarta.models.common.shapes import compute_ellipse_axes
from epicarta.models.signals.trends import CURRENTLY_HOT_TRENDS


def cross_check_clusters(
    hotspot_clusters: pd.DataFrame, scan_clusters: pd.DataFrame, areas: pd.DataFrame
) -> pd.DataFrame:
    """Return `scan_rank`, `trend` and `is_gi_hot` for each row of `hotspot_clusters`.

    `scan_rank` is the best rank among the `scan_clusters` that match the cluster, or NaN. An area matches those that
    it is a member of. An ellipse matches those whose circle is within its semi-minor axis. `trend` is the label of the
    cluster's area in `areas`, which is `Fit.areas`.
    """
    if hotspot_clusters["var_east_km2"].isna().all():
        scan_ranks = _match_areas(hotspot_clusters, scan_clusters)
    else:
        scan_ranks = _match_ellipses(hotspot_clusters, scan_clusters)
    trends = areas["trend"].reindex(hotspot_clusters["area"]).set_axis(hotspot_clusters.index)
    is_gi_hot = trends.isin(CURRENTLY_HOT_TRENDS)
    return pd.DataFrame({"scan_rank": scan_ranks.astype(float), "trend": trends, "is_gi_hot": is_gi_hot})


def _match_areas(hotspot_clusters: pd.DataFrame, scan_clusters: pd.DataFrame) -> pd.Series:
    # In reverse order, so that the best rank overwrites the others.
    ranks_by_area = {area: rank for rank, members in scan_clusters["members"][::-1].items() for area in members}
    return hotspot_clusters["area"].map(ranks_by_area)


def _match_ellipses(hotspot_clusters: pd.DataFrame, scan_clusters: pd.DataFrame) -> pd.Series:
    ellipse_centres_km = convert_to_geocentric_km(
        hotspot_clusters["lat"].to_numpy(), hotspot_clusters["lon"].to_numpy()
    )
    circle_centres_km = convert_to_geocentric_km(scan_clusters["lat"].to_numpy(), scan_clusters["lon"].to_numpy())
    minor_axes_km = compute_ellipse_axes(hotspot_clusters)[["minor_km"]].to_numpy()
    is_match = cdist(ellipse_centres_km, circle_centres_km) <= scan_clusters["radius_km"].to_numpy() + minor_axes_km
    return pd.DataFrame(np.where(is_match, scan_clusters.index, np.nan), hotspot_clusters.index).min(axis="columns")
