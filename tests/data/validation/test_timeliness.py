import json

import numpy as np
import pytest

from epicarta.data.validation.checks import build_data_report, format_data_report
from tests.support.factories import create_dataset
from tests.support.report_tables import DELAY_PROBABILITIES, REPORTED_ROWS, cut_reports, get_day, simulate_reports


def build_report(directory, source):
    files = {"cases.csv": cut_reports(simulate_reports(), get_day(41))}
    return json.loads(json.dumps(build_data_report(create_dataset(directory, files, cases=source), {})))


def test_report_shows_delay_distribution_and_source(tmp_path):
    report = build_report(tmp_path, REPORTED_ROWS)
    assert report["timeliness"][0]["reported_shares"] == pytest.approx(np.cumsum(DELAY_PROBABILITIES), abs=0.03)
    text = format_data_report(report)
    assert "50% within 1 day, 90% within 4 days, 99% within 5 days. Estimated from the report_date column" in text
    assert "The last 4 days, from 2021-04-08. A period is incomplete while it is under 90% reported." in text


def test_report_explains_default_for_unknown_delays(tmp_path):
    text = format_data_report(build_report(tmp_path, {"file": "cases.csv", "date": "date"}))
    assert "The last 7 days, from 2021-04-05. This is the default where delays are unknown." in text
