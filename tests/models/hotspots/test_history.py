from datetime import timedelta

import pandas as pd
import pytest

from epicarta.models import hotspots
from tests.support.factories import COUNTS, MONDAY, create_dataset


def test_retrospective_week_counts_only_cases_up_to_that_week(demo_fit):
    week = demo_fit.weeks[8]
    table = hotspots.classify(demo_fit, week=week)
    curve = demo_fit.epidemic_curve
    assert table["cases"].sum() == curve[str(demo_fit.wave.start) : str(week)].sum()
    assert table["cases_last_14_days"].sum() == curve[str(week - timedelta(days=13)) : str(week)].sum()


def test_incomplete_days_count_as_cases_but_not_in_curves_or_forecast(tmp_path):
    rows = pd.DataFrame({"date": pd.date_range(MONDAY, periods=45), "area": "A", "n": [20] * 42 + [9, 3, 1]})
    truncated_dataset = create_dataset(tmp_path / "truncated", {"cases.csv": rows[:42]}, cases=COUNTS)
    incomplete_dataset = create_dataset(tmp_path / "incomplete", {"cases.csv": rows}, cases=COUNTS, incomplete_days=3)
    truncated_table = hotspots.classify(hotspots.fit(truncated_dataset))
    table = hotspots.classify(hotspots.fit(incomplete_dataset))
    assert table["expected_next_14_days"].item() == pytest.approx(20 * 14)
    assert table[["activity", "risk_index"]].equals(truncated_table[["activity", "risk_index"]])
    assert table["cases"].item() == rows["n"].sum()
