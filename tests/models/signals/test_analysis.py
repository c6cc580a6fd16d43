import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from epicarta.cli import main
from epicarta.data.errors import InputError
from epicarta.models import signals
from epicarta.models.common.geography import convert_to_geocentric_km
from tests.support import scan_oracle
from tests.support.factories import COUNTS, MONDAY, create_dataset, write_dataset
from tests.support.strips import AREA_CODES, create_strip_dataset, simulate_poisson_counts


def find_signals(dataset, **settings):
    return signals.classify(signals.fit(dataset, signals.Settings(**settings))).query("signal")


def write_reference_dataset(directory, size, location_type):
    """Write the input of the SaTScan run `size` as counts by area or as a line list, and return the dataset's path."""
    locations = scan_oracle.read_reference_table(size, "locations")
    cases = scan_oracle.read_reference_table(size, "cases")
    spec = {"cases": {"file": "cases.csv", "date": "date", "area": "location"}}
    if location_type == "area":
        spec["cases"]["count"] = "cases"
        spec["areas"] = {"file": "locations.csv", "key": "location", "lat": "lat", "lon": "lon"}
    else:
        cases = cases.loc[cases.index.repeat(cases["cases"])].merge(locations)
        spec["cases"] |= {"lat": "lat", "lon": "lon"}
    return write_dataset(directory, {"cases.csv": cases, "locations.csv": locations}, **spec)


@pytest.mark.slow
@scan_oracle.requires_reference_results
@pytest.mark.parametrize(("size", "study_days"), [("small", 61), ("large", 365)])
@pytest.mark.parametrize("location_type", ["area", "point"])
def test_run_command_matches_satscan(tmp_path, size, study_days, location_type):
    dataset_path = write_reference_dataset(tmp_path, size, location_type)
    run = scan_oracle.REFERENCE_RUNS[size]
    flags = f"--max-days {run.window_count} --max-radius-km {run.radius_km} --study-days {study_days}".split()
    arguments = ["run", "signals", str(dataset_path), "--out", str(tmp_path), "--as-of", run.last_date, *flags]

    assert CliRunner().invoke(main, arguments).exit_code == 0

    actual = pd.read_csv(tmp_path / "clusters.csv")
    expected = scan_oracle.read_reference_table(size, "clusters")
    assert " ".join(actual.columns[:8]) == "rank start end observed expected statistic p_value members"
    assert actual["members"].str.split().map(set).tolist() == expected["member_locations"].str.split().map(set).tolist()
    exact_columns = ["rank", "start", "end", "observed"]
    assert actual[exact_columns].equals(expected[exact_columns])
    np.testing.assert_allclose(actual["statistic"], expected["test_statistic"], atol=1e-5)
    assert actual["recurrence_days"].iloc[0] > 10_000  # SaTScan's Gumbel p-value is 1.5e-5 or less


@pytest.mark.parametrize("period_days", [1, 7])
def test_fit_detects_injected_cluster(tmp_path, period_days):
    counts = simulate_poisson_counts(60)
    assert find_signals(create_strip_dataset(tmp_path / "null", counts, period_days)).empty
    counts[-3:, 20:23] += 12
    dataset = create_strip_dataset(tmp_path / "injected", counts, period_days)

    (cluster,) = find_signals(dataset).itertuples()

    assert set(cluster.members) == set(AREA_CODES[20:23])
    assert cluster.observed == counts[-3:, 20:23].sum()
    assert (cluster.end - cluster.start).days == 2 * period_days
    assert cluster.end == dataset.last_date
    study_counts = counts[-(365 // period_days) :]
    assert cluster.expected == pytest.approx(counts[-3:].sum() * study_counts[:, 20:23].sum() / study_counts.sum())


def test_fit_ignores_periods_after_as_of_and_incomplete_periods(tmp_path):
    counts = simulate_poisson_counts(38, 20)
    counts[23:28, 7] += 15
    counts[28:, 15] += 50
    truncated = signals.fit(create_strip_dataset(tmp_path / "truncated", counts[:28]))

    with_as_of = signals.fit(create_strip_dataset(tmp_path / "full", counts), signals.Settings(as_of=truncated.end))
    with_incomplete_days = signals.fit(create_strip_dataset(tmp_path / "incomplete", counts, incomplete_days=10))

    assert truncated.areas["trend"].notna().all()
    for result in (with_as_of, with_incomplete_days):
        assert result.clusters.equals(truncated.clusters)
        assert result.areas.equals(truncated.areas)


def test_fit_adjusts_for_weekly_batch_reporting_by_default(tmp_path):
    counts = simulate_poisson_counts(70, 20)
    counts[:, :3] = 0
    counts[6::7, :3] = 35
    dataset = create_strip_dataset(tmp_path, counts)
    assert find_signals(dataset).empty
    assert set(find_signals(dataset, weekdays="ignore")["members"].iloc[0]) == set(AREA_CODES[:3])


def test_fit_distinguishes_missing_baseline_from_zero_baseline(tmp_path):
    counts = simulate_poisson_counts(70, 20)
    counts[:50, 4] = np.nan
    with_missing_baseline = create_strip_dataset(tmp_path / "missing", counts)
    with_zero_baseline = create_strip_dataset(tmp_path / "zero", np.nan_to_num(counts))
    assert find_signals(with_missing_baseline).empty
    assert find_signals(with_zero_baseline)["members"].tolist() == [("A04",)]


def test_fit_rejects_dataset_without_coordinates(tmp_path):
    cases = pd.DataFrame({"date": ["2021-03-01", "2021-03-02"], "area": ["a", "b"], "n": 3})
    with pytest.raises(InputError, match="places on a map"):
        signals.fit(create_dataset(tmp_path, {"cases.csv": cases}, cases=COUNTS))


def test_fit_rejects_study_period_of_one_date(tmp_path):
    dataset = create_strip_dataset(tmp_path, simulate_poisson_counts(9, 4))
    with pytest.raises(InputError, match="fewer than two"):
        signals.fit(dataset, signals.Settings(as_of=MONDAY.date()))


def test_scan_distances_match_wgs84_across_antimeridian():
    positions_km = convert_to_geocentric_km(np.array([0.0, 0, 1]), np.array([179.5, -179.5, -179.5]))
    distances_km = np.linalg.norm(np.diff(positions_km, axis=0), axis=1)
    assert distances_km == pytest.approx([111.319, 110.574], abs=0.005)  # one degree east and north at the equator
