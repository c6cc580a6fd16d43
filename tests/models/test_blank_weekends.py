"""Analyses of daily counts treat a weekend that is always blank as days without reports."""

import pandas as pd

from epicarta.models import deviants, dominance
from tests.support.dominance_panels import create_panel_dataset, simulate_planted_panel


def test_deviants_end_before_trailing_blank_days(tmp_path):
    counts = simulate_planted_panel(0, 2, area_count=30, day_count=70).astype(float)
    counts.iloc[-7:] = float("nan")
    complete_counts = deviants.analysis.get_complete_counts(create_panel_dataset(tmp_path, counts), None)
    assert complete_counts.index[-1] == counts.index[-8]


def test_blank_weekends_give_same_results_as_zero_weekends(tmp_path):
    counts = simulate_planted_panel(0, 2, area_count=30, day_count=140)
    is_weekday = pd.Series(counts.index.day_of_week < 5, counts.index)
    blank, zero = (
        create_panel_dataset(tmp_path / name, counts.where(is_weekday, value, axis="index"))
        for name, value in (("blank", float("nan")), ("zero", 0))
    )
    assert blank.cases.counts().isna().any(axis=None)
    pd.testing.assert_series_equal(dominance.fit(blank).norms, dominance.fit(zero).norms)
    pd.testing.assert_frame_equal(*(deviants.analysis.get_complete_counts(dataset, None) for dataset in (blank, zero)))
