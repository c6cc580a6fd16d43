import json

import numpy as np
import pandas as pd

from epicarta.data.validation.checks import DataReport, FileSummary, build_data_report, format_data_report
from tests.support.factories import MONDAY, create_dataset
from tests.support.input_files import AREAS_ACROSS, create_area_dataset


def test_backlog_and_silent_area_are_reported_and_counted(tmp_path):
    dates = pd.date_range(MONDAY, periods=50, name="date")
    counts = pd.DataFrame(np.random.default_rng(0).poisson(20, (50, 4)), dates, list("ABCD"))
    counts.iloc[20, 0] = 400
    counts.iloc[-9:, 1] = 0
    counts["C"] = np.where(dates.day_of_week == 0, 140, 0)  # reports once a week
    report = build_data_report(create_dataset(tmp_path, {"cases.csv": counts.reset_index()}, cases=AREAS_ACROSS), {})
    assert report["backlogs"] == [{"area": "A", "date": "2021-03-21", "cases": 400}]
    assert report["silent_areas"] == {"B": "2021-04-10"}
    assert report["cases"] == counts.sum().sum()


def test_report_serializes_to_json_and_text(tmp_path):
    text = "date,area,n\n2021-03-01,A,4\n2021-03-02,Z,1\nsoon,A,2\n2021-03-02,A,<5"
    dataset = create_area_dataset(tmp_path, text, "AB", name="Flu\x1b")
    report = build_data_report(dataset, {"hotspots": None, "flows": "This needs flows."})
    assert json.loads(json.dumps(report)) == report
    assert list(report) == list(DataReport.__annotations__)
    assert list(report["files"][0]) == list(FileSummary.__annotations__)
    assert format_data_report(report).splitlines() == [
        "Flu ",
        "5 cases, 1 of them unlocated, by day from 2021-03-01 to 2021-03-02, in 2 areas.",
        "",
        "[cases] cases.csv: 4 rows = 2 used + 1 unlocated + 1 rejected",
        "  Rejected: The date cannot be read: row 4.",
        "  Unmatched: Codes that name no area: Z (1).",
        "  Check: 1 counts are suppressed. They are unknown, not zero: totals are lower bounds. Each is under 5.",
        "",
        "[boundaries] areas.geojson: 2 rows = 2 used + 0 unlocated + 0 rejected",
        "",
        "[cases] known through 2021-03-02",
        "  Delays: Unknown. They need a report_date column, or 3 stored versions with different dates.",
        "  Incomplete: No day. The dates of a count table are taken as those of the reports. If they are not, set "
        'date_type = "onset".',
        "",
        "Areas with no row of cases: Area B B.",
        "hotspots: ready",
        "flows: This needs flows.",
    ]
