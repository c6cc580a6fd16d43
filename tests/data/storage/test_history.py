"""Report dates from stored versions. The oracle is the export that was stored on each day."""

import numpy as np
import pandas as pd
import pytest

from epicarta.data import load
from epicarta.data.load import clear_memory_cache, load_dataset
from epicarta.data.storage.versions import list_versions
from tests.support.drafts import create_draft
from tests.support.factories import COUNTS, create_dataset
from tests.support.report_tables import cut_reports, get_day, simulate_reports

pytestmark = pytest.mark.usefixtures("empty_home")

LINE_LIST = {"file": "cases.csv", "date": "date", "area": "area", "lat": "lat", "lon": "lon"}
EXPORT_DAYS = [13, 20, 27, 34]
ROWS = simulate_reports(35).assign(lat=lambda rows: 50 + rows.index / 1e4, lon=10.5)


def export_rows(day):
    return cut_reports(ROWS, get_day(day)).drop(columns="reported")


def export_counts(day):
    return export_rows(day).groupby(["date", "area"]).size().reset_index(name="n")


def store_versions(tables, source, name=None):
    for table in tables:
        name = create_draft({"cases.csv": table.to_csv(index=False)}, {"cases": source}).save_version(name)
    return name


@pytest.mark.parametrize(("export", "source"), [(export_rows, LINE_LIST), (export_counts, COUNTS)])
def test_selection_equals_last_version_up_to_that_day(tmp_path, export, source):
    name = store_versions(map(export, EXPORT_DAYS), source)
    dataset = load_dataset(name)
    for day, version in zip(EXPORT_DAYS, list_versions(name), strict=True):
        expected = load_dataset(version)
        selected = dataset.select(get_day(day + 3))
        pd.testing.assert_frame_equal(selected.cases.counts(), expected.cases.counts())
        assert selected.known_through == get_day(day)
        assert selected.incomplete_period_count == expected.incomplete_period_count
        assert (selected.cases.report_history is None) == (day < 27)
        assert selected.cases.entries.filter(["lat"]).sum().equals(expected.cases.entries.filter(["lat"]).sum())
    assert dataset.incomplete_period_count == 4
    assert (
        dataset.select(get_day(5)).cases.curve().tolist()
        == load_dataset(list_versions(name)[0]).cases.curve()[:6].tolist()
    )
    unversioned = create_dataset(tmp_path, {"cases.csv": export(34)}, cases=source)
    assert dataset.source_digest == unversioned.source_digest
    assert dataset.digest != unversioned.digest


def test_irregular_versions_are_ignored():
    name = store_versions([export_rows(13), export_rows(20), export_rows(20), export_rows(13)], LINE_LIST)
    store_versions([export_rows(22).iloc[::2], pd.concat([export_rows(23)] * 2)], LINE_LIST, name)
    store_versions([export_rows(24)], LINE_LIST | {"where": {"area": "A"}}, name)
    store_versions([export_rows(27), export_rows(34)], LINE_LIST, name)
    cases = load_dataset(name).cases
    assert cases.export_dates == tuple(map(get_day, EXPORT_DAYS))
    reported_totals = cases.report_history.groupby("report_date")["count"].sum().cumsum()
    assert reported_totals.tolist() == [len(export_rows(day)) for day in EXPORT_DAYS]


def test_downward_revision_is_negative_increment():
    tables = [export_counts(day) for day in EXPORT_DAYS[:3]]
    tables[2].loc[0, "n"] -= 3
    history = load_dataset(store_versions(tables, COUNTS)).cases.report_history
    assert history[history["count"] < 0].to_numpy().tolist() == [[*pd.to_datetime([get_day(0), get_day(27)]), "A", -3]]


def test_weekly_exports_without_revisions_have_no_incomplete_day():
    counts = export_counts(50)
    tables = [counts[counts["date"] <= pd.Timestamp(get_day(day))] for day in EXPORT_DAYS]
    dataset = load_dataset(store_versions(tables, COUNTS))
    np.testing.assert_array_equal(dataset.cases.delays.reported_shares[:7], 1)
    assert dataset.incomplete_period_count == 0


def test_earlier_versions_are_parsed_once(monkeypatch):
    name = store_versions(map(export_counts, EXPORT_DAYS), COUNTS)
    digest = load_dataset(name).digest
    clear_memory_cache()
    monkeypatch.delattr(load, "parse_dataset")
    monkeypatch.delattr(load, "infer_report_dates")
    assert load_dataset(name).digest == digest
