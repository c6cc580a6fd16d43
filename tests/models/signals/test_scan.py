import numpy as np
import pytest
from scipy import stats

from epicarta.data.errors import InputError
from epicarta.models.signals.scan import compute_gumbel_p_values, run_scan
from tests.support import scan_oracle


@pytest.mark.slow
@scan_oracle.requires_reference_results
@pytest.mark.parametrize(("size", "circle_count"), [("small", 3_426), ("large", 202_072)])
def test_run_scan_matches_satscan(size, circle_count):
    location_keys, scan_input = scan_oracle.load_reference_input(size)
    expected = scan_oracle.read_reference_table(size, "clusters", parse_dates=["start", "end"])
    expected_null = scan_oracle.read_reference_table(size, "null_maxima")["max_test_statistic"].to_numpy()

    scan = run_scan(*scan_input)

    actual = scan.clusters
    assert scan.circle_count == circle_count
    actual_members = [set(location_keys[indices]) for indices in actual["locations"]]
    assert actual_members == [set(members.split()) for members in expected["member_locations"]]
    assert actual["periods"].tolist() == ((expected["end"] - expected["start"]).dt.days + 1).tolist()
    assert actual["observed"].tolist() == expected["observed"].tolist()
    np.testing.assert_allclose(actual["expected"], expected["expected"], atol=0.005)
    np.testing.assert_allclose(actual["statistic"], expected["test_statistic"], atol=1e-5)
    np.testing.assert_allclose(actual["p_value"], expected["p_value"], atol=0.07)  # 3 SD between two runs of 999
    assert stats.ks_2samp(scan.null_maxima.round(5), expected_null.round(5)).pvalue > 0.01
    gumbel_p_values = compute_gumbel_p_values(expected["test_statistic"].to_numpy(), expected_null)
    np.testing.assert_allclose(gumbel_p_values, expected["gumbel_p_value"], rtol=0.05)  # SaTScan prints two digits


@pytest.mark.slow
@pytest.mark.parametrize("stratum_count", [1, 7])
def test_false_positive_rate_equals_significance_level(stratum_count):
    p_values = scan_oracle.simulate_null_p_values(400, stratum_count=stratum_count, replications=99)
    assert np.mean(p_values <= 0.1) == pytest.approx(0.1, abs=0.045)  # 3 binomial SD


def test_stratified_scan_computes_expected_counts_by_weekday():
    counts = np.full((28, 4), 5)
    counts[-2:, 0] = 30  # an outbreak
    counts[6::7, 1] = 40  # a weekly reporting peak
    positions_km = np.arange(8.0).reshape(4, 2) * 100
    before_outbreak = counts[:-7]

    unstratified = run_scan(before_outbreak, positions_km, 1, 2).clusters.query("p_value < 0.05")
    assert unstratified["locations"].item().tolist() == [1]
    assert run_scan(before_outbreak, positions_km, 1, 2, stratum_count=7).clusters.empty

    (cluster,) = run_scan(counts, positions_km, 1, 2, stratum_count=7).clusters.query("p_value < 0.05").itertuples()
    assert cluster.locations.tolist() == [0]
    assert cluster.observed == 60
    # For each of the two days: the location's cases on that weekday * the day's cases / all cases on that weekday.
    assert cluster.expected == pytest.approx(45 * 45 / 105 + 45 * 80 / 245)


def test_run_scan_rejects_input_above_size_limit():
    positions_km = np.random.default_rng(0).random((4000, 2))
    with pytest.raises(InputError, match="smaller radius"):
        run_scan(np.ones((20, 4000), int), positions_km, 5, 14)
