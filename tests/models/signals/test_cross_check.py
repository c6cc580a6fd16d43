import pytest

from epicarta.data.demo.simulate import simulate_demo
from epicarta.models import hotspots, runner, signals

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def result(demo):
    return runner.run(signals.fit, demo, signals.Settings())


def has_scan_signal(clusters, result):
    """Return whether each of `clusters` matches a significant cluster of `result`."""
    scan_signals = signals.classify(result).query("signal")
    return signals.cross_check_clusters(clusters, scan_signals, result.areas)["scan_rank"].notna()


def test_scan_detects_growing_demo_outbreaks(result):
    outbreaks = simulate_demo().outbreaks.query("kind == 'growing'")
    ellipses = outbreaks.assign(var_east_km2=1.0, var_north_km2=1.0, cov_km2=0.0, area=None)
    assert not ellipses.empty
    assert has_scan_signal(ellipses, result).all()


def test_scan_agrees_with_priority_demo_hot_spots(demo, result):
    table = hotspots.classify(runner.run(hotspots.fit, demo, hotspots.Settings()))
    is_confirmed = has_scan_signal(table, result)
    priority_clusters = hotspots.where_to_act(table).index[:4]
    assert is_confirmed[priority_clusters].tolist() == [True] * 4
    normal_share = is_confirmed[table["status"] == hotspots.Status.NORMAL].mean()
    high_risk_share = is_confirmed[table["status"] == hotspots.Status.HIGH_RISK].mean()
    assert normal_share < high_risk_share
