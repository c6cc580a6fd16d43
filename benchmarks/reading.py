"""Time `epicarta check` on 2 million simulated cases and 3,000 polygons, against pandas and GeoPandas."""

import sys

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from benchmarks.harness import create_scratch_directory, measure_call, measure_command
from epicarta.data.load import clear_memory_cache, load_dataset
from tests.support.factories import write_dataset
from tests.support.servers import EPICARTA

CASE_COUNT = 2_000_000
POLYGON_COUNT = 3000
REPEAT_COUNT = 3
BASELINE_SCRIPT = """
import sys, geopandas, pandas
cases = pandas.read_csv(sys.argv[1] + "/cases.csv")
cases["onset"] = pandas.to_datetime(cases["onset"])
points = geopandas.GeoDataFrame(cases, geometry=geopandas.points_from_xy(cases["lon"], cases["lat"]), crs=4326)
joined = geopandas.sjoin(points, geopandas.read_file(sys.argv[1] + "/areas.geojson"), how="left", predicate="within")
joined["code"].value_counts().to_csv(sys.argv[1] + "/baseline.csv")
"""


def write_inputs(directory):
    """Write a dataset of Voronoi polygons, and of cases clustered around their sites, to `directory`."""
    rng = np.random.default_rng(0)
    region = shapely.box(6, 47, 15, 55)
    sites = rng.uniform(region.bounds[:2], region.bounds[2:], (POLYGON_COUNT, 2))
    cells = shapely.intersection(shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(sites))), region)
    outlines = gpd.GeoSeries(shapely.segmentize(cells, 0.01), crs=4326)  # about 70 vertices each
    codes = [f"A{number}" for number in range(POLYGON_COUNT)]
    gpd.GeoDataFrame({"code": codes}, geometry=outlines).to_file(directory / "areas.geojson")
    lon, lat = (rng.choice(sites, CASE_COUNT) + rng.normal(0, 0.05, (CASE_COUNT, 2))).round(6).T
    columns = {
        "id": np.arange(CASE_COUNT),
        "onset": np.datetime64("2021-01-01") + rng.integers(0, 365, CASE_COUNT),
        "age": rng.integers(0, 95, CASE_COUNT),
        "sex": rng.choice(["F", "M"], CASE_COUNT),
        "lat": lat,
        "lon": lon,
    }
    write_dataset(
        directory,
        {"cases.csv": pd.DataFrame(columns)},
        cases={"file": "cases.csv", "date": "onset", "lat": "lat", "lon": "lon"},
        boundaries={"file": "areas.geojson", "key": "code"},
    )


def measure_median(*command):
    """Return the median seconds and peak megabytes of `command` with an empty cache."""
    return np.median([measure_command(*command) for _ in range(REPEAT_COUNT)], axis=0)


def main():
    """Print the time and memory of both readers, and the number of cases that they assign to different areas."""
    directory = create_scratch_directory()
    write_inputs(directory)
    baseline_seconds, baseline_megabytes = measure_median(sys.executable, "-c", BASELINE_SCRIPT, directory)
    seconds, megabytes = measure_median(EPICARTA, "check", directory)
    print(f"read_csv, to_datetime and sjoin {baseline_seconds:5.2f} s  {baseline_megabytes:.0f} MB")
    print(f"epicarta check                  {seconds:5.2f} s  {megabytes:.0f} MB, {baseline_seconds / seconds:.1f}x")

    baseline_counts = pd.read_csv(directory / "baseline.csv", index_col="code")["count"]
    differences = load_dataset(directory).cases.counts().sum() - baseline_counts
    print("cases in another area than the baseline's:", int(differences.abs().sum()))
    clear_memory_cache()
    reload_seconds, _ = measure_call(lambda: load_dataset(directory))
    print(f"loaded again from the disk cache in {reload_seconds:.2f} s")


if __name__ == "__main__":
    main()
