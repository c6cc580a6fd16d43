import pandas as pd
import pytest

from epicarta.data.errors import InputError
from epicarta.models import nowcast, rt
from tests.support.landscapes import create_landscape_dataset, simulate_landscape
from tests.support.late_counts import LAST_DATE, create_late_dataset, simulate_late_reports
from tests.support.periods import create_period_dataset
from tests.support.redaction import assert_new_fields_are_withheld

AREAS, COUNTS = simulate_landscape(area_count=6, day_count=42)
SETTINGS = rt.Settings(serial_mean=4, serial_sd=2)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return create_landscape_dataset(tmp_path_factory.mktemp("landscape"), AREAS, COUNTS)


def test_table_has_whole_groups_and_areas(dataset):
    table = rt.outputs(rt.fit(dataset, SETTINGS), rt.Thresholds()).tables["rt"]
    assert list(table.reset_index())[:5] == ["area", "date", "mean", "lower", "upper"]
    assert table.index.unique("area").tolist() == ["all", "East", "West", *AREAS["area"]]
    east_counts = COUNTS[AREAS.query("state == 'East'")["area"]].sum(axis="columns").to_frame("East")
    expected = rt.estimate_rt(east_counts, rt.SerialInterval(4, 2).compute_weights(), 7)
    assert table.loc["East", "mean"].tolist() == pytest.approx(expected["mean"].tolist())


def test_serial_interval_comes_from_flags_then_dataset_file(dataset):
    spec = dataset.spec.model_copy(update={"serial_mean": 6, "serial_sd": 3})
    assert SETTINGS.require_serial_interval(spec) == (4, 2)
    assert rt.Settings().require_serial_interval(spec) == (6, 3)
    with pytest.raises(InputError, match="--serial-mean and --serial-sd"):
        rt.fit(dataset, rt.Settings(serial_mean=4))


def test_last_days_are_wider_and_not_lower_with_nowcast_and_absent_without(tmp_path):
    reports = simulate_late_reports()
    final_counts = reports.groupby("date")[["n"]].sum()
    final = rt.estimate_rt(final_counts, rt.SerialInterval(4, 2).compute_weights(), 7).iloc[-1]
    latest = rt.fit(create_late_dataset(tmp_path / "known", reports), SETTINGS).estimates.loc["all"].loc[LAST_DATE]
    assert latest["mean"] == pytest.approx(final["mean"], rel=0.05)
    assert latest["lower"] < final["lower"] < final["upper"] < latest["upper"]
    result = rt.fit(create_late_dataset(tmp_path / "unknown", reports, has_report_date=False), SETTINGS)
    assert result.estimates.loc["all"].index[-1] == LAST_DATE - pd.Timedelta(days=7)


def test_total_has_no_rt_while_a_large_area_is_unknown(tmp_path):
    counts = COUNTS.copy()
    counts.iloc[-2:, :2] = None
    estimates = rt.fit(create_landscape_dataset(tmp_path, AREAS, counts), SETTINGS).estimates
    assert estimates.loc["all"].index[-1] == estimates.loc["A000"].index[-1] == COUNTS.index[-3]
    assert estimates.loc["A005"].index[-1] == COUNTS.index[-1]


def test_shared_fit_has_only_the_classes_of_the_last_date(dataset):
    result = rt.fit(dataset, SETTINGS)
    classes = rt.redact_result(result, dataset, rt.Thresholds()).classes
    assert classes.index.unique("date").tolist() == [COUNTS.index[-1]]
    assert {"all", "East", "A000"} <= set(classes.index.unique("area"))
    exact = result.estimates.loc[classes.index]
    assert classes["mean"].tolist() == pd.cut(exact["mean"], [0, 0.7, 1, 1.5, 99], labels=[0, 0.7, 1, 1.5]).tolist()
    assert (classes["rt_class"] == "may be 1").tolist() == ((exact["lower"] <= 1) & (exact["upper"] >= 1)).tolist()
    assert classes[["lower", "upper"]].isna().all(axis=None)
    assert_new_fields_are_withheld(rt, result, dataset)


def test_suppressed_counts_have_no_shared_rt(tmp_path):
    dataset = create_landscape_dataset(tmp_path, AREAS, COUNTS.mul(0).assign(A000=(COUNTS.index.day_of_week == 0) * 3))
    shared = rt.redact_result(rt.fit(dataset, SETTINGS), dataset, rt.Thresholds())
    assert rt.outputs(shared, rt.Thresholds()).tables["rt"].empty


def test_rt_and_nowcast_of_monthly_counts_ask_for_finer_dates(tmp_path):
    dataset = create_period_dataset(tmp_path)
    for module in (rt, nowcast):
        with pytest.raises(InputError, match=r"needs finer dates.*monthly"):
            module.fit(dataset)
