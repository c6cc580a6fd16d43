"""The candidate models and the baseline rules, behind one interface."""

from collections.abc import Callable, Iterable
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from epicarta.models.common.kernels import Float32Array, FloatArray, IntArray
from epicarta.models.flows.factors import FACTORS, FLOW_CHANNEL, TARGET_CASES_CHANNEL, get_factor_names
from epicarta.models.flows.panel import Panel
from epicarta.models.flows.settings import Settings
from epicarta.models.flows.split import sample_rows

PREDICTION_BATCH_SIZE = 4096

Predictor = Callable[[IntArray], FloatArray]  # from row indices of the panel to probabilities


class Model(StrEnum):
    """A candidate for the forecast. Each value is its name in the output files."""

    CNN = "convolutional network"
    PERCEPTRON = "perceptron"
    LOGISTIC = "logistic regression"
    CONTEXT_LOGISTIC = "regression with context"
    BLEND = "blend of network and regression"
    PERSISTENCE = "same flows as the day before"
    ALL_AT_RISK = "every pair at risk"
    TARGET_CASE = "the target had a case"


NEURAL_MODELS = (Model.CNN, Model.PERCEPTRON)
BASELINE_RULES = (Model.PERSISTENCE, Model.ALL_AT_RISK, Model.TARGET_CASE)
BLEND_MEMBERS = (Model.CNN, Model.CONTEXT_LOGISTIC)


def fit_predictor(
    model: Model, panel: Panel, row_indices: IntArray, lag: int, settings: Settings, mask: Float32Array | None = None
) -> Predictor:
    """Return `model`, which must not be the blend, fitted to a sample of the `row_indices` of `panel`.

    A neural model uses `lag` periods of the factors in `mask`, by default those of `settings.factors`.
    """
    training_rows = sample_rows(row_indices)
    if model in BASELINE_RULES:
        return _calibrate_rule(model, panel, training_rows)
    if model not in NEURAL_MODELS:
        return _fit_logistic_regression(model, panel, training_rows)
    if mask is None:
        mask = np.isin(list(FACTORS), get_factor_names(settings.factors)).astype(np.float32)
    return _fit_neural_model(model, panel, training_rows, lag, mask, settings.seed)


def fit_predictors(
    models: Iterable[Model], panel: Panel, row_indices: IntArray, lag: int, settings: Settings
) -> dict[Model, Predictor]:
    """Return `fit_predictor` of `panel`, `row_indices`, `lag` and `settings` for each of `models` but the blend."""
    return {
        model: fit_predictor(model, panel, row_indices, lag, settings) for model in models if model is not Model.BLEND
    }


def predict_in_batches(predictor: Predictor, row_indices: IntArray) -> Float32Array:
    """Return the probabilities that `predictor` gives to `row_indices`. Batches bound the memory of the features."""
    starts = range(0, len(row_indices), PREDICTION_BATCH_SIZE)
    with threadpool_limits(1):
        batches = [predictor(row_indices[start : start + PREDICTION_BATCH_SIZE]) for start in starts]
    return np.concatenate([[], *batches], dtype=np.float32)


def predict_by_model(predictors: dict[Model, Predictor], row_indices: IntArray) -> dict[Model, Float32Array]:
    """Return the probabilities of `row_indices` from each of `predictors`, and the blend's if it has both members."""
    probabilities = {model: predict_in_batches(predictor, row_indices) for model, predictor in predictors.items()}
    if all(model in probabilities for model in BLEND_MEMBERS):
        probabilities[Model.BLEND] = (probabilities[Model.CNN] + probabilities[Model.CONTEXT_LOGISTIC]) / 2
    return probabilities


def apply_rule(rule: Model, panel: Panel, row_indices: IntArray) -> NDArray[np.bool_]:
    """Return whether the baseline `rule` predicts a flow at each of the `row_indices` of `panel`."""
    if rule is Model.ALL_AT_RISK:
        return np.ones(len(row_indices), bool)
    channel = TARGET_CASES_CHANNEL if rule is Model.TARGET_CASE else FLOW_CHANNEL
    return panel.build_lagged_features(row_indices, 1)[:, 0, channel] > 0


def _calibrate_rule(rule: Model, panel: Panel, training_rows: IntArray) -> Predictor:
    """Predict the training flow rate of each of the rule's two outputs, smoothed by one row at the base rate."""
    labels = panel.get_labels(training_rows)
    rule_outputs = apply_rule(rule, panel, training_rows).astype(int)
    flow_rates = (np.bincount(rule_outputs, labels, 2) + labels.mean()) / (np.bincount(rule_outputs, minlength=2) + 1)
    return lambda row_indices: flow_rates[apply_rule(rule, panel, row_indices).astype(int)]


def _fit_logistic_regression(model: Model, panel: Panel, training_rows: IntArray) -> Predictor:
    from sklearn.linear_model import LogisticRegression

    build_features = panel.build_recent_features if model is Model.LOGISTIC else panel.build_context_features
    regression = LogisticRegression(solver="newton-cholesky")
    with threadpool_limits(1):
        regression.fit(build_features(training_rows).astype(float), panel.get_labels(training_rows))
    return lambda row_indices: regression.predict_proba(build_features(row_indices))[:, 1]


def _fit_neural_model(
    model: Model, panel: Panel, training_rows: IntArray, lag: int, mask: Float32Array, seed: int
) -> Predictor:
    from epicarta.models.flows import neural

    with threadpool_limits(1):
        classifier = neural.train_classifier(
            panel.build_lagged_features(training_rows, lag),
            panel.get_labels(training_rows),
            neural.build_constant_sampler(mask),
            np.random.default_rng(seed),
            is_convolutional=model is Model.CNN,
        )

    def predict_rows(row_indices: IntArray) -> FloatArray:
        return classifier.predict_probabilities(panel.build_lagged_features(row_indices, lag), mask).astype(float)

    return predict_rows
