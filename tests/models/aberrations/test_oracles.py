"""Farrington, EARS and MEM against the results of the R packages `surveillance` and `mem`."""

import numpy as np
import pandas as pd
import pytest

from epicarta.data.period import Period
from epicarta.models import aberrations
from epicarta.models.aberrations import Method, Settings, mem
from epicarta.models.aberrations.ears import fit_ears
from epicarta.models.aberrations.farrington import fit_farrington
from tests.support.periods import create_period_dataset
from tests.support.real_data import DATA_DIRECTORY

pytestmark = pytest.mark.usefixtures("real")


@pytest.fixture(scope="module")
def counts_by_series():
    table = pd.read_csv(DATA_DIRECTORY / "aberration-oracle/series.csv")
    return {name: rows[["cases"]].to_numpy(float) for name, rows in table.groupby("series")}


@pytest.fixture(scope="module")
def farrington_oracle():
    return pd.read_csv(DATA_DIRECTORY / "aberration-oracle/farrington.csv").query("variant == 'noufaily'")


def test_farrington_matches_expected_counts_and_limits(counts_by_series, farrington_oracle):
    baselines = []
    for name, rows in farrington_oracle.groupby("series", sort=False):
        history = counts_by_series[name][: rows["t"].max()]
        year_count = 2 if name.startswith("rki") else 4
        baselines.append(fit_farrington(history, history[-len(rows) :], Period.WEEK, year_count, year_count))
    expected, upper, _ = np.hstack(baselines)[:, farrington_oracle["upper"].notna(), 0]
    oracle = farrington_oracle.dropna(subset="upper")
    assert len(oracle) == 877
    np.testing.assert_allclose(expected, oracle["expected"], rtol=1e-4, atol=1e-6)
    np.testing.assert_array_equal(upper, oracle["upper"])


@pytest.mark.parametrize("name", ["newport_Germany", "flu_09162"])
def test_default_alarms_of_one_series_match_farrington(tmp_path, counts_by_series, farrington_oracle, name):
    rows = farrington_oracle[farrington_oracle["series"] == name]
    counts = counts_by_series[name]
    dates = pd.date_range("2001-01-01", periods=len(counts), freq="7D")
    dataset = create_period_dataset(tmp_path, Period.WEEK, pd.DataFrame(counts, dates, ["A00"]))
    weeks = aberrations.classify(aberrations.fit(dataset, Settings(periods=len(rows)))).xs("A00", level="area")
    assert weeks["alarm"].tolist() == rows["alarm"].astype(bool).tolist()


@pytest.mark.parametrize(("method", "prefix"), [(Method.EARS_C1, "C1"), (Method.EARS_C2, "C2")])
def test_ears_matches_limits_and_alarms(counts_by_series, method, prefix):
    oracle = pd.read_csv(DATA_DIRECTORY / "aberration-oracle/ears.csv")
    histories = [counts_by_series[name] for name in oracle["series"].unique()]
    upper = np.vstack([fit_ears(history, history[11:], method).upper for history in histories])[:, 0]
    np.testing.assert_allclose(upper, oracle[f"{prefix}_upper"], rtol=1e-6)
    np.testing.assert_array_equal(oracle["cases"] > upper, oracle[f"{prefix}_alarm"])


@pytest.mark.parametrize("name", ["castilla_leon", "south_germany"])
def test_mem_matches_epidemic_periods_and_thresholds(name):
    series, periods, thresholds = (
        pd.read_csv(DATA_DIRECTORY / f"mem-oracle/{file_name}.csv", index_col="series").loc[name]
        for file_name in ("series", "epidemic_periods", "thresholds")
    )
    values = series.pivot_table("value", "season", "position").to_numpy()[:, None]
    epidemics = mem.find_epidemics(values, Period.WEEK)
    assert (epidemics.starts[:, 0] + 1).tolist() == periods["first_position"].tolist()
    assert epidemics.stops[:, 0].tolist() == periods["last_position"].tolist()
    actual = pd.concat(mem.compute_thresholds(epidemics.select_before(n), Period.WEEK) for n in thresholds["seasons"])
    np.testing.assert_allclose(actual[mem.THRESHOLD_NAMES], thresholds[mem.THRESHOLD_NAMES], rtol=1e-9)
