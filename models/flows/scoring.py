"""Score probabilistic predictions of flows, and choose their cut-off."""

from typing import NamedTuple

import numpy as np

from epicarta.models.common.kernels import Float32Array
from epicarta.models.flows.panel import Panel
from epicarta.models.flows.predictors import Model, fit_predictor, predict_in_batches
from epicarta.models.flows.settings import Settings
from epicarta.models.flows.split import MAX_SAMPLE_ROWS, TemporalSplit, sample_rows

CANDIDATE_CUTOFFS = np.arange(1, 100) / 100
MAX_CUTOFF_ROWS = 4096


class Scores(NamedTuple):
    """The accuracy of a model on the test periods."""

    f1: float
    brier: float


def compute_brier_score(probabilities: Float32Array, labels: Float32Array) -> float:
    """Return the mean squared error of `probabilities` against the binary `labels`."""
    return float(np.mean((probabilities - labels) ** 2, dtype=float))


def find_best_cutoff(probabilities: Float32Array, labels: Float32Array) -> float:
    """Return the one of `CANDIDATE_CUTOFFS` at which `probabilities` have the highest F1 against `labels`."""
    cutoff_count = len(CANDIDATE_CUTOFFS)
    bins = np.minimum(probabilities * 100, cutoff_count).astype(int)  # the number of cut-offs that each row reaches

    def sum_above_cutoffs(weights: Float32Array | None) -> np.ndarray:
        return np.bincount(bins, weights, cutoff_count + 1)[:0:-1].cumsum()[::-1]

    hit_counts = sum_above_cutoffs(labels)
    predicted_counts = sum_above_cutoffs(None)
    return float(CANDIDATE_CUTOFFS[np.argmax(hit_counts / (predicted_counts + labels.sum()))])


def score_test_sample(probabilities: Float32Array, labels: Float32Array, cutoff: float, split: TemporalSplit) -> Scores:
    """Return the scores at `cutoff` of the `probabilities` and `labels` of a sample of the test rows of `split`.

    F1 counts the sample's proportion of the unpredictable flows as misses.
    """
    is_predicted = probabilities >= cutoff
    unpredictable_count = split.unpredictable_test_count * len(labels) / len(split.test_rows)
    f1 = 2 * (is_predicted @ labels) / (np.count_nonzero(is_predicted) + labels.sum() + unpredictable_count)
    return Scores(float(f1), compute_brier_score(probabilities, labels))


def refit_and_score(
    model: Model,
    panel: Panel,
    split: TemporalSplit,
    settings: Settings,
    mask: Float32Array | None = None,
    max_test_rows: int = MAX_SAMPLE_ROWS,
) -> Scores:
    """Fit `model` to the training rows of `split`, and return its scores on at most `max_test_rows` test rows.

    `panel`, `settings` and `mask` are as in `fit_predictor`. The cut-off is the best on the validation rows, which
    are part of the training rows.
    """
    predictor = fit_predictor(model, panel, split.training_rows, split.lag, settings, mask)
    validation_rows = sample_rows(split.validation_rows, MAX_CUTOFF_ROWS)
    cutoff = find_best_cutoff(predict_in_batches(predictor, validation_rows), panel.get_labels(validation_rows))
    test_rows = sample_rows(split.test_rows, max_test_rows)
    return score_test_sample(predict_in_batches(predictor, test_rows), panel.get_labels(test_rows), cutoff, split)
