import numpy as np
import pytest
import sklearn
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import r2_score
from sklearn.tree import DecisionTreeClassifier

from epicarta.models.common.forest import ForestScores, fit_balanced_forest, fit_regression_forest
from tests.support.dominance_panels import simulate_covariates


def fit_reference_forest(features, labels, mtry, tree_count, rng):
    """Return the scores of scikit-learn's trees on balanced samples. Only the first feature is permuted."""
    features = np.ascontiguousarray(features, np.float32)
    positive_rows = np.flatnonzero(labels == 1)
    negative_rows = np.flatnonzero(labels == 0)
    tree = DecisionTreeClassifier(max_features=mtry, random_state=np.random.RandomState(0))
    votes = np.full((tree_count, len(labels)), np.nan)
    impurity_importances = []
    accuracy_losses = []
    for tree_index in range(tree_count):
        sample = np.r_[rng.choice(positive_rows, len(positive_rows)), rng.choice(negative_rows, len(positive_rows))]
        with sklearn.config_context(skip_parameter_validation=True):
            tree.fit(features[sample], labels[sample], check_input=False)
        impurity_importances.append(tree.tree_.compute_feature_importances())
        is_out_of_bag = np.bincount(sample, minlength=len(labels)) == 0
        test_features = features[is_out_of_bag]
        predictions = tree.tree_.predict(test_features).argmax(axis=1)
        votes[tree_index, is_out_of_bag] = predictions
        test_features[:, 0] = rng.choice(test_features[:, 0], len(test_features))
        decreases = predictions - tree.tree_.predict(test_features).argmax(axis=1)
        is_positive = labels[is_out_of_bag] == 1
        accuracy_losses.append((decreases[is_positive].mean() - decreases[~is_positive].mean()) / 2)
    return ForestScores(np.nanmean(votes, axis=0), np.mean(impurity_importances, axis=0), [np.mean(accuracy_losses)])


@pytest.mark.slow
def test_balanced_forest_matches_scikit_learn_trees():
    covariates, is_driver = simulate_covariates(0, covariate_count=24, informative_count=4)
    features = covariates.to_numpy()
    labels = is_driver.to_numpy(np.int64)
    rng = np.random.default_rng(0)
    expected = fit_reference_forest(features, labels, mtry=5, tree_count=1200, rng=rng)
    forest = fit_balanced_forest(
        features.T, labels, np.arange(len(labels)), mtry=5, tree_count=20_000, rng=rng, has_permutation_importance=True
    )
    np.testing.assert_allclose(forest.impurity_importance, expected.impurity_importance, atol=0.025)
    np.testing.assert_allclose(forest.votes, expected.votes, atol=0.08)
    assert forest.impurity_importance.sum() == pytest.approx(1)
    assert forest.permutation_importance[0] == pytest.approx(expected.permutation_importance[0], abs=0.012)


def test_regression_forest_matches_scikit_learn():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(70, 6))
    targets = np.abs(features[:, 0]) + features[:, 1] + rng.normal(0, 0.3, 70)
    reference = RandomForestRegressor(600, max_features=2, oob_score=True, random_state=0).fit(features, targets)
    predictions, out_of_bag_predictions = fit_regression_forest(features.T, targets, mtry=2, tree_count=5000, rng=rng)
    np.testing.assert_allclose(predictions, reference.predict(features), atol=0.15)
    np.testing.assert_allclose(out_of_bag_predictions, reference.oob_prediction_, atol=0.2)
    assert r2_score(targets, out_of_bag_predictions) == pytest.approx(reference.oob_score_, abs=0.02)
