import numpy as np
import pandas as pd

from epicarta.components.controls import compute_histogram_style, compute_slider_stops

VALUES = pd.Series(np.geomspace(1, 1000, 200))
THRESHOLD = 196.05


def test_slider_stops_are_strictly_increasing():
    stops = compute_slider_stops(VALUES, THRESHOLD, is_logarithmic=True)
    assert stops == sorted(set(stops))


def test_slider_stops_include_default_without_valid_values():
    assert 0 in compute_slider_stops(pd.Series([np.nan]), 0, is_logarithmic=True)


def test_histogram_threshold_aligns_with_slider_thumb():
    stops = compute_slider_stops(VALUES, THRESHOLD, is_logarithmic=True)
    expected_percent = 100 * stops.index(THRESHOLD) / (len(stops) - 1)
    assert compute_histogram_style(VALUES, stops, THRESHOLD)["--cut"] == f"{expected_percent:.1f}%"
