"""The analysis, its record and its files."""

import re

import numpy as np
import pandas as pd
import pytest

from epicarta.data.errors import InputError
from epicarta.models import nowcast
from tests.support.factories import COUNTS, MONDAY, create_dataset

DAILY_ROWS = pd.DataFrame({"date": pd.date_range(MONDAY, periods=14), "area": "all", "n": [10] * 7 + [20] * 7})


def test_file_has_unique_row_per_series_date_and_quantile(result, dataset):
    table = nowcast.outputs(result, nowcast.Thresholds()).tables["nowcast"].reset_index()
    assert list(table.columns[:5]) == ["area", "date", "reported", "quantile", "value"]
    assert table["area"].unique().tolist() == ["all", "group:a0", "south", "a0", "a1", "a2"]
    assert len(table.drop_duplicates(["area", "date", "quantile"])) == len(table) == 6 * 29 * 7
    assert (np.diff(table["value"].to_numpy().reshape(-1, 7)) >= 0).all()
    assert table["reported"].iloc[29 * 7 - 1] == dataset.cases.curve().iloc[-7:].sum()


def test_headline_has_estimate_reported_count_and_trend(result):
    outputs = nowcast.outputs(result, nowcast.Thresholds())
    assert re.fullmatch(r"About \d,\d00 cases \(\d,\d{3} reported so far\), rising\.", outputs.headline)
    assert "the counts as they stood" in outputs.caveats[-1]
    assert outputs.diagnostics["nowcast_error"] < outputs.diagnostics["reported_error"] / 4


def test_record_equals_nowcast_made_on_that_day(result, dataset, reports):
    entry = result.record.iloc[-1]
    past_nowcast = nowcast.estimate_nowcast(dataset.select(entry["as_of"].date()).cases)
    week = past_nowcast.compute_week_quantiles(nowcast.NowcastLevel.TOTAL).iloc[-1]
    recorded = entry[["reported_then", "estimate", "lower", "upper"]].to_numpy(float)
    np.testing.assert_allclose(recorded, week[["reported", "expected", 0.025, 0.975]], atol=0.1)
    stop = (entry.name - MONDAY).days + 1
    assert entry["reported_now"] == pytest.approx(reports[stop - 7 : stop].sum(), rel=0.05)


def test_report_dates_give_reported_counts(tmp_path):
    dataset = create_dataset(tmp_path, {"cases.csv": DAILY_ROWS}, cases=COUNTS | {"date_type": "report"})
    outputs = nowcast.outputs(nowcast.fit(dataset), nowcast.Thresholds())
    table = outputs.tables["nowcast"]
    assert outputs.headline == "140 cases, rising."
    assert table.index.unique().tolist() == ["all", "area:all"]
    assert (table["value"] == table["reported"]).all()


def test_unknown_delays_raise_error_that_names_keys(tmp_path):
    with pytest.raises(InputError, match=r"report_date.*date_type"):
        nowcast.fit(create_dataset(tmp_path, {"cases.csv": DAILY_ROWS}, cases=COUNTS))


def test_too_few_reports_raise_error(dataset):
    with pytest.raises(InputError, match="Too few reporting delays"):
        nowcast.fit(dataset, nowcast.Settings(as_of="2021-03-07"))
