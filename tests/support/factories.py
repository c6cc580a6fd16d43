"""Factories for small simulated datasets."""

import json

import numpy as np
import pandas as pd
import tomli_w

from epicarta.data.load import load_dataset

POINTS = {"file": "cases.csv", "date": "date", "date_type": "report", "lat": "lat", "lon": "lon"}
COUNTS = {"file": "cases.csv", "date": "date", "area": "area", "count": "n"}
BOUNDARIES = {"file": "areas.geojson", "key": "code", "label": "name"}
MONDAY = pd.Timestamp("2021-03-01")


def write_dataset(directory, files, **spec):
    """Write `files` (name: text, bytes or table) and a dataset file with `spec` to `directory`, and return its path."""
    directory.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
    spec_path = directory / "dataset.toml"
    spec_path.write_text(tomli_w.dumps(spec), "utf-8")
    return spec_path


def create_dataset(directory, files, **spec):
    """Write `files` and `spec` to `directory` as `write_dataset` does, and return the loaded dataset."""
    return load_dataset(write_dataset(directory, files, **spec))


def build_square_boundaries(codes, west=10.0, south=50.0, size=0.1, names=None):
    """Return GeoJSON with a square of `size` degrees for each of `codes`, in a row eastwards from `west`, `south`.

    `names` are the labels, by default `Area CODE`.
    """
    features = []
    north = south + size
    for index, code in enumerate(codes):
        left = west + index * size
        right = west + (index + 1) * size
        ring = [[left, south], [right, south], [right, north], [left, north], [left, south]]
        properties = {"code": code, "name": names[index] if names else f"Area {code}"}
        geometry = {"type": "Polygon", "coordinates": [ring]}
        features.append({"type": "Feature", "properties": properties, "geometry": geometry})
    return json.dumps({"type": "FeatureCollection", "features": features})


def simulate_outbreak(lat, lon, cases, peak_day, sd_km=0.3, seed=0, spread_days=4):
    """Return a line list with `cases` rows, normally distributed around `lat`, `lon` with deviation `sd_km`.

    Onsets are logistic with location `peak_day` and scale `spread_days`. Day 0 is `MONDAY`.
    """
    rng = np.random.default_rng([seed, cases, peak_day])
    east_km, north_km = rng.normal(0, sd_km, (2, cases))
    onset_days = rng.logistic(peak_day, spread_days, cases).clip(0).astype(int)
    columns = {
        "date": MONDAY + pd.to_timedelta(onset_days, "D"),
        "lat": (lat + north_km / 111.2).round(6),
        "lon": (lon + east_km / 111.4 / np.cos(np.radians(lat))).round(6),
    }
    return pd.DataFrame(columns)


def simulate_town(seed=0, peak_day=40):
    """Return a line list of ten diffuse and two compact outbreaks that peak near `peak_day`, drawn with `seed`.

    They lie on the first two squares of `build_square_boundaries`.
    """
    rng = np.random.default_rng(seed)
    diffuse_outbreaks = [
        simulate_outbreak(
            lat=50.02 + 0.06 * (index % 2),
            lon=10.02 + 0.04 * (index // 2),
            cases=int(rng.integers(110, 170)),
            peak_day=peak_day + index,
            sd_km=0.7,
            seed=seed,
            spread_days=7,
        )
        for index in range(10)
    ]
    compact_outbreaks = [
        simulate_outbreak(50.05, 10.04, cases=200, peak_day=peak_day - 15, sd_km=0.2, seed=seed),
        simulate_outbreak(50.05, 10.16, cases=300, peak_day=peak_day + 20, sd_km=0.2, seed=seed),
    ]
    return pd.concat([*diffuse_outbreaks, *compact_outbreaks]).sort_values("date", ignore_index=True)
