from dataclasses import replace

import numpy as np
import pytest

from epicarta.models.signals import Trend
from epicarta.models.signals.trends import compute_trends
from tests.support.strips import AREA_CODES, create_strip_dataset, simulate_poisson_counts


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """A dataset of 13 weeks by 60 areas."""
    return create_strip_dataset(tmp_path_factory.mktemp("strip"), simulate_poisson_counts(13), period_days=7)


def replace_counts(dataset, counts):
    """Return `dataset` with `counts`, shape (periods, areas), which is faster than loading another."""
    cases = dataset.cases
    entries = cases.entries.assign(count=counts[cases.periods, cases.entries["area"].cat.codes])
    return replace(dataset, cases=replace(cases, entries=entries))


@pytest.mark.parametrize(
    ("expected_trend", "weekly_rate_ratios"),
    [
        (Trend.NEW, [1] * 12 + [3]),
        (Trend.CONSECUTIVE, [1] * 9 + [3] * 4),
        (Trend.INTENSIFYING, np.linspace(1.6, 3, 13)),
        (Trend.PERSISTENT, [2] * 13),
        (Trend.DIMINISHING, np.linspace(3, 1.6, 13)),
        (Trend.SPORADIC, [3, 1, 1, 3] * 3 + [3]),
        (Trend.OSCILLATING, [1] * 5 + [0.1] + [1] * 4 + [3, 1, 3]),
        (Trend.HISTORICAL, [3] * 12 + [1]),
        (Trend.NONE, [1] * 6 + [3] + [1] * 6),
    ],
)
def test_compute_trends_labels_rate_pattern_of_three_adjacent_areas(template, expected_trend, weekly_rate_ratios):
    counts = np.tile(200.0 + 10 * (np.arange(60) % 3), (13, 1))
    counts[:, 30:33] = 200 * np.array(weekly_rate_ratios)[:, None]
    labels = compute_trends(replace_counts(template, counts.round()))["trend"]
    assert labels["A31"] == expected_trend
    assert (labels.drop(AREA_CODES[29:34]) == Trend.NONE).all()


@pytest.mark.parametrize("mean", [0.01, 0.2, 50])
def test_poisson_noise_has_no_hot_week_and_missing_last_week_has_no_label(template, mean):
    counts = simulate_poisson_counts(13, mean=mean)
    counts[-1, 5] = np.nan
    counts[0, 0] = 1
    trends = compute_trends(replace_counts(template, counts))
    assert trends["hot_weeks"].sum() == 0
    assert trends.index[trends["trend"].isna()].tolist() == ["A05"]


@pytest.mark.parametrize(("last_days", "expected_label"), [(30, "historical"), (np.nan, "missing")])
def test_week_with_unknown_days_gives_no_label_of_decline(tmp_path, last_days, expected_label):
    counts = np.full((70, 60), 30.0)
    counts[:-7, 30:33] = 90
    counts[-4:, 30:33] = last_days
    labels = compute_trends(create_strip_dataset(tmp_path, counts))["trend"]
    assert labels.fillna("missing")["A31"] == expected_label
