import numpy as np

from epicarta.models.signals.gi_star import build_spatial_weights
from epicarta.models.signals.trends import compute_trends
from tests.support.strips import create_strip_dataset, simulate_poisson_counts


def test_z_scores_match_pysal_and_ord_getis_formula(demo):
    from esda import G_Local
    from esda.smoothing import Empirical_Bayes
    from libpysal.weights import Queen

    cases = demo.cases.counts().iloc[: demo.complete_period_count].tail(7).sum().to_numpy()
    rates = Empirical_Bayes(cases, demo.areas["population"].to_numpy(float)).r.ravel()
    contiguity = Queen.from_dataframe(demo.areas, use_index=False)

    actual = compute_trends(demo)["gi_z"]

    np.testing.assert_allclose(actual, G_Local(rates, contiguity, "B", permutations=0, star=True).Zs, atol=1e-9)
    # Ord and Getis 1995, equation 7.
    area_count = len(rates)
    weights = contiguity.full()[0] + np.eye(area_count)
    weight_sums = weights.sum(axis=1)
    standard_errors = rates.std() * np.sqrt(weight_sums * (area_count - weight_sums) / (area_count - 1))
    np.testing.assert_allclose(actual, (weights @ rates - weight_sums * rates.mean()) / standard_errors)


def test_spatial_weights_connect_island_to_nearest_areas(tmp_path):
    areas = create_strip_dataset(tmp_path, simulate_poisson_counts(9, 10)).areas.drop("A08")
    weights = build_spatial_weights(areas).toarray()
    assert np.flatnonzero(weights[-1]).tolist() == [4, 5, 6, 7, 8]
    assert np.flatnonzero(weights[-2]).tolist() == [6, 7]
