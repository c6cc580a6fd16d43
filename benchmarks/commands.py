"""Every analysis from the command line and from Python, on simulated inputs that nothing was tuned to.

Each input has a small size, the usual size and ten times that. Arguments select analyses.
"""

import sys
from subprocess import CalledProcessError

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from benchmarks.harness import create_scratch_directory, measure_call, measure_command
from epicarta.data.load import load_dataset
from epicarta.models.registry import ANALYSES, get_analysis
from tests.support.cities import LINKED_COLUMNS, simulate_city
from tests.support.factories import BOUNDARIES, MONDAY, build_square_boundaries, write_dataset
from tests.support.servers import EPICARTA

LINE_LIST_ANALYSES = ["hotspots", "replay", "signals", "flows", "flow-grid", "flow-scenarios"]


def write_country_dataset(area_count, day_count=300, seed=7):
    """Write counts for `area_count` areas and `day_count` days, and return the path of the dataset file.

    Two waves cross the country, and one area in twenty leads five neighbours. `seed` fixes the simulation.
    """
    rng = np.random.default_rng(seed)
    side_degrees = area_count**0.5 / 3
    centres = rng.uniform(0, side_degrees, (area_count, 2)) + np.array([0, 35])
    border = shapely.box(0, 35, side_degrees, 35 + side_degrees)
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(centres), extend_to=border, ordered=True))
    keys = [f"A{index:05}" for index in range(area_count)]
    covariates = rng.normal(size=(area_count, 4)) @ rng.normal(size=(4, 20)) + rng.normal(size=(area_count, 20))
    areas = pd.DataFrame(covariates.round(3)).add_prefix("x")
    areas["code"] = keys
    areas["people"] = rng.lognormal(11, 0.8, area_count).round()
    areas["region"] = [f"R{x:.0f}-{y:.0f}" for x, y in centres // 2.5]

    days = np.arange(day_count)[:, None]
    delay_days = 30 * centres[:, 0] / side_degrees
    rates = 2e-5 + sum(3e-4 * np.exp(-(((days - peak_day - delay_days) / 30) ** 2)) for peak_day in (80, 260))
    shocks = rng.normal(0, 0.15, (day_count, area_count))
    for leader in range(0, area_count, 20):
        neighbours = np.argsort(np.hypot(*(centres - centres[leader]).T))[1:6]
        shocks[:, neighbours] += 1.5 * shocks[:, [leader]]
    counts = rng.poisson(rates * areas["people"].to_numpy() * np.exp(shocks + 0.1 * covariates[:, 0]))

    boundaries = gpd.GeoDataFrame({"code": keys, "name": keys}, geometry=shapely.intersection(cells, border))
    files = {
        "cases.csv": pd.DataFrame(counts, columns=keys).assign(date=pd.date_range(MONDAY, periods=day_count)),
        "areas.csv": areas,
        "areas.geojson": boundaries.to_json(),
    }
    return write_dataset(
        create_scratch_directory(),
        files,
        cases={"file": "cases.csv", "layout": "areas-across", "date": "date"},
        boundaries=BOUNDARIES,
        serial_mean=4.7,
        serial_sd=2.9,
        areas={"file": "areas.csv", "key": "code", "population": "people", "group": "region"},
    )


def write_city_dataset(place_count):
    """Write a line list of 90 days with `place_count` homes and workplaces, and return the path of the dataset file."""
    files = {"cases.csv": simulate_city(7, place_count, 90).cases, "areas.geojson": build_square_boundaries("ABCD")}
    return write_dataset(create_scratch_directory(), files, cases=LINKED_COLUMNS, boundaries=BOUNDARIES)


def measure_analysis(name, dataset_path):
    """Return a line with the times of the analysis `name` on `dataset_path`: uncached, cached and from Python."""
    home = create_scratch_directory()
    command = (EPICARTA, "run", name, dataset_path, "--out", create_scratch_directory())
    cold_seconds, peak_mb = measure_command(*command, home=home)
    cached_seconds, _ = measure_command(*command, home=home)
    python_time = "as cold"
    if cold_seconds < 10:
        module = get_analysis(name).load_module()
        python_seconds, _ = measure_call(lambda: module.fit(load_dataset(dataset_path)))
        python_time = f"{python_seconds:.2f} s"
    return f"cold {cold_seconds:.1f} s, {peak_mb:,.0f} MB; cached {cached_seconds:.1f} s; Python {python_time}"


def main():
    print(f"epicarta --help: {min(measure_command(EPICARTA, '--help')[0] for _ in range(3)):.2f} s")
    count_tables = {f"{size:,} areas": write_country_dataset(size) for size in (80, 400, 4000)}
    line_lists = {f"{size:,} places": write_city_dataset(size) for size in (200, 1000, 10_000)}
    for name in sys.argv[1:] or [spec.name for spec in ANALYSES]:
        for label, dataset_path in (line_lists if name in LINE_LIST_ANALYSES else count_tables).items():
            try:
                print(f"{name}, {label}: {measure_analysis(name, dataset_path)}", flush=True)
            except CalledProcessError as error:  # a refusal is a result too
                print(f"{name}, {label}: {error.stderr.strip().splitlines()[-1]}", flush=True)


if __name__ == "__main__":
    main()
