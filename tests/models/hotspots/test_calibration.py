import numpy as np
import pandas as pd
import pytest

from epicarta.models.hotspots.calibration import estimate_fallback_thresholds, estimate_thresholds


def test_density_threshold_is_mean_plus_sd_and_robust_to_outliers():
    rng = np.random.default_rng(0)
    metrics = pd.DataFrame({"density": np.r_[rng.normal(120, 40, 5000), rng.uniform(1000, 30_000, 100)]})
    assert estimate_fallback_thresholds(metrics) == pytest.approx((120 + 40, 0.85, 11, 20), rel=0.03)


def test_one_percent_of_clusters_cross_each_estimated_threshold():
    rng = np.random.default_rng(0)
    metrics = pd.DataFrame(
        {"density": rng.lognormal(4, 1, 5000), "activity": rng.normal(1, 0.1, 5000), "cases": 50, "plateau_known": True}
    )
    is_hot_spot = metrics["density"] > estimate_fallback_thresholds(metrics).density
    metrics["risk_index"] = rng.normal(0, np.where(is_hot_spot, 5, 10))
    thresholds = estimate_thresholds(metrics)
    assert (metrics["activity"] < thresholds.activity).mean() == pytest.approx(0.01, abs=0.001)
    assert (metrics["risk_index"][is_hot_spot] > thresholds.risk_hot).mean() == pytest.approx(0.01, abs=0.002)
    assert (metrics["risk_index"][~is_hot_spot] > thresholds.risk_other).mean() == pytest.approx(0.01, abs=0.002)


def test_activity_threshold_excludes_clusters_with_unknown_plateau():
    """Their activity is the minimum, 1 / MAX_PLATEAU_RATIO, so no hot spot could fall below a threshold set by them."""
    activity = np.r_[np.linspace(0.8, 1, 101), [0.2] * 30]
    metrics = pd.DataFrame(
        {"activity": activity, "plateau_known": activity > 0.2, "density": 1.0, "cases": 50, "risk_index": 0.0}
    )
    assert estimate_thresholds(metrics).activity == pytest.approx(0.802)
