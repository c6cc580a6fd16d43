from datetime import date

import numpy as np
import pandas as pd
import pytest

from epicarta.data.errors import InputError
from epicarta.models.hotspots import Settings, Wave
from epicarta.models.hotspots.waves import detect_waves, select_waves

DAY_COUNT = 300


def simulate_curve(*peaks, baseline=1, seed=0):
    """Return Poisson daily cases around `baseline`, plus a Gaussian wave for each (day, height) in `peaks`."""
    days = np.arange(DAY_COUNT)
    means = baseline + sum(height * np.exp(-0.5 * ((days - peak_day) / 15) ** 2) for peak_day, height in peaks)
    cases = np.random.default_rng(seed).poisson(means, DAY_COUNT)
    return pd.Series(cases, pd.date_range("2021-01-04", periods=DAY_COUNT))


def test_two_waves_are_split_on_monday_in_trough():
    wave, calibration_wave = select_waves(simulate_curve((60, 100), (220, 150)), 0, Settings())
    assert date(2021, 4, 20) < wave.start < date(2021, 7, 1)  # days 106 to 178 are within noise of the baseline
    assert wave.start.weekday() == 0
    assert calibration_wave.start == date(2021, 1, 4)
    assert date(2021, 4, 10) < calibration_wave.end < wave.start


@pytest.mark.parametrize("seed", range(10))
def test_noise_and_backlog_do_not_start_second_wave(seed):
    curve = simulate_curve(baseline=[0.3, 3, 300][seed % 3], seed=seed)
    curve.iloc[150] += 2000
    assert len(detect_waves(curve)) == 1


def test_small_wave_is_not_used_for_calibration():
    _, calibration_wave = select_waves(simulate_curve((60, 15), (220, 150)), 0, Settings())
    assert calibration_wave is None


def test_unfinished_wave_is_not_used_for_calibration():
    _, calibration_wave = select_waves(simulate_curve((150, 300)), 0, Settings(start=date(2021, 6, 1)))
    assert calibration_wave is None


def test_explicit_dates_override_detected_waves():
    settings = Settings(start="2021-07-01", calibration_start="2021-02-01", calibration_end="2021-04-01")
    wave, calibration_wave = select_waves(simulate_curve((60, 100)), 0, settings)
    assert wave == Wave(date(2021, 7, 1), date(2021, 10, 30))
    assert calibration_wave == Wave(date(2021, 2, 1), date(2021, 4, 1))


def test_calibration_wave_overlapping_current_wave_is_rejected():
    with pytest.raises(InputError, match="must end before"):
        select_waves(simulate_curve((60, 100)), 0, Settings(start="2021-03-01", calibration_end="2021-04-01"))
