"""Select a model on the validation periods, test all models, and forecast the flows of the next period."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from epicarta.models.common.kernels import Float32Array, FloatArray
from epicarta.models.common.progress import ProgressCallback
from epicarta.models.flows.panel import Panel
from epicarta.models.flows.predictors import (
    BASELINE_RULES,
    BLEND_MEMBERS,
    Model,
    apply_rule,
    fit_predictors,
    predict_by_model,
)
from epicarta.models.flows.scoring import compute_brier_score, find_best_cutoff
from epicarta.models.flows.settings import Settings
from epicarta.models.flows.split import TemporalSplit, sample_rows


class PrecisionRecall(NamedTuple):
    """Precision and recall on the test periods. Precision is NaN if no flow is predicted."""

    precision: float
    recall: float


@dataclass(frozen=True, eq=False)
class Forecast:
    """The probabilities of the selected model, and the test scores of all models."""

    model: Model  # has the lowest Brier score on the validation periods
    probabilities: Float32Array  # (panel rows,); NaN where the pair is not at risk
    scores: pd.DataFrame  # by model: validation_brier, cutoff, precision, recall, f1, average_precision, brier
    f1_by_period: pd.DataFrame  # test periods by models
    test_probabilities: FloatArray  # (test rows,): those of `model`, ascending
    test_labels: FloatArray  # (test rows,), in the order of `test_probabilities`
    unpredictable_test_count: int

    @property
    def cutoff(self) -> float:
        """The probability threshold at which `model` has its best F1 on the validation periods."""
        return float(self.scores.at[self.model, "cutoff"])

    @property
    def test_periods(self) -> list[int]:
        """The periods on which the models were tested."""
        return list(self.f1_by_period.index)

    def compute_precision_recall(self, threshold: float) -> PrecisionRecall:
        """Return the test precision and recall of predicting every flow whose probability reaches `threshold`."""
        first_index = int(np.searchsorted(self.test_probabilities, np.float32(threshold)))
        predicted_count = len(self.test_probabilities) - first_index
        hit_count = self._label_suffix_sums[first_index]
        flow_count = self._label_suffix_sums[0] + self.unpredictable_test_count
        precision = hit_count / predicted_count if predicted_count else np.nan
        return PrecisionRecall(precision, hit_count / flow_count)

    @cached_property
    def _label_suffix_sums(self) -> FloatArray:
        return np.append(self.test_labels[::-1].cumsum()[::-1], 0)


def fit_forecast(panel: Panel, settings: Settings, progress: ProgressCallback) -> Forecast:
    """Return the forecast of `panel` under `settings`, reporting to `progress`.

    The model and its cut-off are selected before the test periods. For the next period it is refitted to all periods.
    Raise `InputError` if `panel` has too little data.
    """
    split = TemporalSplit.from_panel(panel, settings)

    progress(0.4, "Choosing a model")
    candidates = fit_predictors(Model, panel, split.selection_rows, split.lag, settings)
    validation_rows = sample_rows(split.validation_rows)
    validation_labels = panel.get_labels(validation_rows)
    validation_probabilities = predict_by_model(candidates, validation_rows)
    validation_briers = {
        model: compute_brier_score(validation_probabilities[model], validation_labels) for model in Model
    }
    cutoffs = {model: find_best_cutoff(validation_probabilities[model], validation_labels) for model in Model}
    best_model = min(Model, key=validation_briers.__getitem__)

    progress(0.6, "Testing the forecast")
    predictors = fit_predictors(Model, panel, split.training_rows, split.lag, settings)
    test_probabilities = predict_by_model(predictors, split.test_rows)
    scores, f1_by_period = _score_models(panel, split, test_probabilities, cutoffs)
    # A baseline rule is scored by its binary output, so it has a cut-off only if it is the selected model.
    reported_cutoffs = {model: cutoffs[model] for model in Model if model is best_model or model not in BASELINE_RULES}
    scores.insert(0, "validation_brier", pd.Series(validation_briers))
    scores.insert(1, "cutoff", pd.Series(reported_cutoffs))

    progress(0.85, "Forecasting")
    members = BLEND_MEMBERS if best_model is Model.BLEND else (best_model,)
    probabilities = np.full(len(panel.rows), np.nan, np.float32)
    probabilities[split.test_rows] = test_probabilities[best_model]
    is_at_risk = panel.rows["infectious"].to_numpy() > 0
    is_future = panel.rows["period"].to_numpy() == panel.period_count
    past_rows = np.flatnonzero(is_at_risk & ~is_future & np.isnan(probabilities))
    member_predictors = {model: predictors[model] for model in members}
    probabilities[past_rows] = predict_by_model(member_predictors, past_rows)[best_model]
    final_predictors = fit_predictors(members, panel, split.all_rows, split.lag, settings)
    future_rows = np.flatnonzero(is_future)
    probabilities[future_rows] = predict_by_model(final_predictors, future_rows)[best_model]

    test_order = np.argsort(test_probabilities[best_model])
    return Forecast(
        model=best_model,
        probabilities=probabilities,
        scores=scores,
        f1_by_period=f1_by_period,
        test_probabilities=test_probabilities[best_model][test_order].astype(float),
        test_labels=panel.get_labels(split.test_rows)[test_order].astype(float),
        unpredictable_test_count=split.unpredictable_test_count,
    )


def _score_models(
    panel: Panel, split: TemporalSplit, probabilities: dict[Model, Float32Array], cutoffs: dict[Model, float]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the scores of the test `probabilities` by model, and their F1 by test period and model."""
    from sklearn.metrics import average_precision_score

    labels = panel.get_labels(split.test_rows)
    periods = panel.rows["period"].to_numpy()[split.test_rows]

    def sum_by_period(values: Float32Array | NDArray[np.bool_]) -> np.ndarray:
        return np.bincount(periods, values, split.test_periods.stop)[split.test_periods]

    flow_counts = sum_by_period(labels) + split.unpredictable_counts[split.test_periods]
    scores = {}
    f1_by_period = {}
    for model in Model:
        if model in BASELINE_RULES:
            is_predicted = apply_rule(model, panel, split.test_rows)
        else:
            is_predicted = probabilities[model] >= np.float32(cutoffs[model])
        hit_counts = sum_by_period(is_predicted * labels)
        predicted_counts = sum_by_period(is_predicted)
        f1_by_period[model] = pd.Series(2 * hit_counts, split.test_periods) / (predicted_counts + flow_counts)
        scores[model] = {
            "precision": hit_counts.sum() / max(predicted_counts.sum(), 1),
            "recall": hit_counts.sum() / flow_counts.sum(),
            "f1": 2 * hit_counts.sum() / (predicted_counts + flow_counts).sum(),
            "average_precision": average_precision_score(labels, probabilities[model].round(4)),
            "brier": compute_brier_score(probabilities[model], labels),
        }
    return pd.DataFrame(scores).T.rename_axis("model"), pd.DataFrame(f1_by_period)
