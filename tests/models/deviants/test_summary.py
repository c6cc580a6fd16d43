from epicarta.models import deviants
from epicarta.models.deviants.peers import INDEX_COLUMNS
from tests.support.dominance_panels import create_panel_dataset


def test_format_changes_states_direction_and_percentage():
    assert deviants.format_changes(-0.7, 0.25) == "cases fell 70% where similar areas rose 25%"


def test_learn_from_returns_nearest_better_peers(panel_fit):
    table = deviants.classify(panel_fit)
    worst_key = table["score"].idxmax()
    all_peers = deviants.learn_from(table, worst_key, max_count=99)
    nearest_peers = deviants.learn_from(table, worst_key, max_count=2)
    squared_distances = ((all_peers[INDEX_COLUMNS] - table[INDEX_COLUMNS].loc[worst_key]) ** 2).sum(axis="columns")
    assert len(all_peers) > 2
    assert nearest_peers.index.tolist() == squared_distances.nsmallest(2).index.tolist()
    assert (all_peers["peer_group"] == table.at[worst_key, "peer_group"]).all()
    assert (all_peers["change"] < all_peers["peers_change"]).all()


def test_learn_from_is_empty_for_lowest_residual(panel_fit):
    table = deviants.classify(panel_fit)
    assert deviants.learn_from(table, table["residual"].idxmin()).empty


def test_caveats_report_dropped_and_imputed_covariates(tmp_path, panel, fit_without_forests):
    covariates = panel.covariates.assign(x0=panel.covariates["x0"][:30], x1=panel.covariates["x1"][2:])
    result = fit_without_forests(create_panel_dataset(tmp_path, panel.counts, covariates))
    assert deviants.format_caveats(result)[-2:] == [
        "Covariates left out as constant or mostly missing: x0.",
        "Areas in which a missing covariate took the median: 2.",
    ]
