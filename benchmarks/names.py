"""The share of hot spots whose name is stable between as-of dates, on dengue in Kaohsiung and Tainan in 2015."""

from itertools import pairwise

import numpy as np
import pandas as pd

from benchmarks.harness import create_scratch_directory
from epicarta.data.load import load_dataset
from epicarta.models import hotspots, replay
from epicarta.models.replay.ellipses import ELLIPSE_COLUMNS, compute_overlap
from tests.support import real_data

MIN_IDENTITY_OVERLAP = 0.8  # two clusters with at least this Bhattacharyya coefficient count as the same
FIRST_SUNDAYS = {"kaohsiung": "2015-10-04", "tainan": "2015-08-23"}
DAY_COUNT = 22


def fit_named_clusters(dataset, as_of):
    """Return the classified clusters of `dataset` on the date `as_of`, with a `name` column."""
    result = replay.fit(dataset, replay.Settings(as_of=as_of))
    return hotspots.classify(result.latest).assign(name=result.names)


def compare_names(previous, current):
    """Yield, for each flagged cluster of `current` that also exists in `previous`, whether its name is unchanged."""
    previous_ellipses = previous[ELLIPSE_COLUMNS].to_numpy()
    for _, cluster in current[current["status"].isin(hotspots.ALERT_STATUSES)].iterrows():
        repeated_ellipse = np.tile(cluster[ELLIPSE_COLUMNS].to_numpy(float), (len(previous), 1))
        overlaps = compute_overlap(repeated_ellipse, previous_ellipses)
        if overlaps.max() >= MIN_IDENTITY_OVERLAP:
            yield cluster["name"] == previous["name"].iloc[overlaps.argmax()]


def report_name_stability(city, first_sunday):
    """Print the share of unchanged names in `city` between days and between Sundays, from `first_sunday` on."""
    dataset = load_dataset(real_data.write_dataset_file(create_scratch_directory(), city))
    tables = [fit_named_clusters(dataset, day) for day in pd.date_range(first_sunday, periods=DAY_COUNT).date]
    for interval, interval_days in (("day", 1), ("Sunday", 7)):
        matches = [is_match for pair in pairwise(tables[::interval_days]) for is_match in compare_names(*pair)]
        print(f"{city}, from one {interval} to the next: {np.mean(matches):.1%} of {len(matches):,}")


if __name__ == "__main__":
    for city, first_sunday in FIRST_SUNDAYS.items():
        report_name_stability(city, first_sunday)
