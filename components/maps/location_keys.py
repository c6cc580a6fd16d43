"""Feature keys that encode a location, so that a selection stays valid when a new fit renumbers the features."""

import re

import numpy as np
import pandas as pd

KM_PER_DEGREE = 111.195
KEY_PATTERN = re.compile(r"(?P<kind>[a-z]+)_(?P<lat>-?\d{1,2}\.\d{5})_(?P<lon>-?\d{1,3}\.\d{5})(_\d+)?")


def build_location_keys(kind: str, ellipses: pd.DataFrame) -> pd.Series:
    """Return a unique key such as "cluster_22.63125_120.30112" for each of `ellipses`, which have passed disclosure.

    `kind` is the key's prefix. Concentric ellipses get a numeric suffix.
    """
    centres = zip(ellipses["lat"], ellipses["lon"], strict=True)
    keys = pd.Series([f"{kind}_{lat:.5f}_{lon:.5f}" for lat, lon in centres], ellipses.index, "str")
    occurrences = keys.groupby(keys).cumcount() + 1
    return keys.where(occurrences == 1, keys + "_" + occurrences.astype("str"))


def get_location_kind(key: str | None) -> str | None:
    """Return the `kind` with which `key` was built, or None if it is not a location key."""
    match = KEY_PATTERN.fullmatch(key or "")
    return match["kind"] if match else None


def resolve_location_key(key: str, ellipses: pd.DataFrame, max_distance: float, margin_km: float) -> str | None:
    """Return the key in the index of `ellipses` that is at the location of `key`, or None if there is none.

    The axes are widened by `margin_km`. Of the ellipses within a Mahalanobis distance of `max_distance`, the one with
    the highest Gaussian density wins, so a small ellipse has priority over a large one that contains it.
    """
    match = KEY_PATTERN.fullmatch(key)
    if match is None:
        return None
    if key in ellipses.index:
        return key
    lat = float(match["lat"])
    east_degrees = (float(match["lon"]) - ellipses["lon"] + 180) % 360 - 180
    offsets_km = KM_PER_DEGREE * (east_degrees * np.cos(np.radians(lat)) + 1j * (lat - ellipses["lat"]))
    rotated_km = (offsets_km * np.exp(-1j * ellipses["angle"])).to_numpy(complex)
    major_km = np.hypot(ellipses["major_km"], margin_km)
    minor_km = np.hypot(ellipses["minor_km"], margin_km)
    squared_distances = (rotated_km.real / major_km) ** 2 + (rotated_km.imag / minor_km) ** 2
    log_densities = -squared_distances / 2 - np.log(major_km * minor_km)
    candidates = log_densities[squared_distances <= max_distance**2]
    return None if candidates.empty else str(candidates.idxmax())
