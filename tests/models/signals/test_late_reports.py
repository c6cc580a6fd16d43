"""The scan, the trends and the shortlist where half of the areas report late."""

import pandas as pd
import pytest

from epicarta.models import hotspots, signals
from tests.support.late_strips import LAST_DATE, build_constant_means, create_late_strip_dataset
from tests.support.replays import build_density_thresholds


@pytest.mark.parametrize("has_report_date", [True, False])
def test_scan_finds_outbreak_in_incomplete_days_and_no_other_prompt_area(tmp_path, has_report_date):
    means = build_constant_means()
    means[-3:, 9] *= 3
    dataset = create_late_strip_dataset(tmp_path, means, has_report_date=has_report_date)
    result = signals.fit(dataset, signals.Settings(max_radius_km=8, replications=99))
    assert result.end == LAST_DATE.date()
    assert signals.classify(result).query("signal")["members"].tolist() == [("A09",)]


@pytest.mark.parametrize("is_shared", [False, True])
def test_shortlist_uses_nowcast_of_last_week(tmp_path, is_shared):
    means = build_constant_means()
    means[-7:, 0] *= 1.6  # its reported count does not rise
    dataset = create_late_strip_dataset(tmp_path, means)
    result = hotspots.fit(dataset)
    names = pd.Series(result.clusters.index, result.clusters.index)
    table = signals.shortlist(dataset, result, names, build_density_thresholds(0), shared=is_shared, max_count=10)
    assert table["change"].tolist() == ["growing"] + ["continuing"] * 9
    assert table.at["A00", "observed"] == pytest.approx(means[-7:, 0].sum(), rel=0.2)
    first_row = signals.shortlist(dataset, result, names, hotspots.Thresholds(ratio=1), shared=is_shared).iloc[0]
    assert first_row["reason"].startswith(f"About {first_row['observed']:.0f} cases (")
