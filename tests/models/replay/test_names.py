from epicarta.models.replay.names import NameRegistry
from tests.support.replays import build_unit_ellipses


def test_assign_names_matches_by_overlap_and_restores_inactive_names():
    registry = NameRegistry()
    assert registry.assign_names(build_unit_ellipses(0, 10)).tolist() == ["Ward 1", "Ward 2"]
    # The cluster at 0 km disappears, the one at 10 km splits, and one at 30 km is new.
    assert registry.assign_names(build_unit_ellipses(11, 10.2, 30)).tolist() == ["Ward 3", "Ward 2", "Ward 4"]
    assert registry.assign_names(build_unit_ellipses(0.5, 50)).tolist() == ["Ward 1", "Ward 5"]
