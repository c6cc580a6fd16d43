"""Score every subset of the factors with one masked network. Subset n lacks factor i if bit i of n is set."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import comb, expit
from threadpoolctl import threadpool_limits

from epicarta.data.dataset import Dataset
from epicarta.models.common.kernels import Float32Array, FloatArray, IntArray, map_in_threads
from epicarta.models.common.progress import ProgressCallback, ignore_progress
from epicarta.models.flow_scenarios.settings import Settings
from epicarta.models.flow_scenarios.shapley import compute_interaction_index, compute_shapley_values
from epicarta.models.flows import FACTORS, Model
from epicarta.models.flows.analysis import load_forecast_panel
from epicarta.models.flows.factors import CHANNEL_FACTORS, get_factor_names
from epicarta.models.flows.panel import Panel
from epicarta.models.flows.scoring import Scores, find_best_cutoff, refit_and_score, score_test_sample
from epicarta.models.flows.split import TemporalSplit, sample_rows

MAX_TEST_ROWS = 6000
MAX_VALIDATION_ROWS = 1500
STEP_MULTIPLIER = 5  # the masked network's training steps, relative to those of an unmasked one
SUBSET_BATCH_SIZE = 256
PROFILE_PERIOD_COUNT = 5
MIN_REFITS_FOR_CORRELATION = 3
MIN_RELATIVE_LOSS = 0.01  # of the Brier score with every factor


@dataclass(frozen=True, eq=False)
class Fit:
    """The result of `fit`. A loss is relative to the subset with every factor."""

    subsets: pd.DataFrame  # by subset: size, f1, brier, f1_loss, brier_loss, beyond_parts (the non-additive Brier loss)
    factors: pd.DataFrame  # by factor: f1_loss and brier_loss without it alone, shapley_f1, shapley_brier
    interactions: pd.DataFrame  # factors by factors, in Brier loss
    refit_scores: pd.DataFrame  # by subset: f1 and brier of a network trained on that subset alone
    lag_profiles: pd.DataFrame  # by outcome and periods_before: each factor's mean
    seed: int

    def get_removed_factors(self, subset: int) -> list[str]:
        """Return the names of the factors that the subset number `subset` lacks."""
        return [name for bit, name in enumerate(self.factors.index.tolist()) if subset >> bit & 1]

    @property
    def refit_correlation(self) -> float:
        """Spearman's correlation between the masked and the refitted Brier scores. NaN with too few refits."""
        if len(self.refit_scores) < MIN_REFITS_FOR_CORRELATION:
            return np.nan
        masked_briers = self.subsets["brier"][self.refit_scores.index]
        return float(self.refit_scores["brier"].corr(masked_briers, "spearman"))

    @property
    def has_useful_factor(self) -> bool:
        """Whether removing every factor raises the Brier score by at least `MIN_RELATIVE_LOSS`."""
        return bool(self.subsets["brier_loss"].iloc[-1] >= MIN_RELATIVE_LOSS * self.subsets["brier"].iloc[0])


def fit(dataset: Dataset, settings: Settings | None = None, progress: ProgressCallback = ignore_progress) -> Fit:
    """Return the ablation of the flow forecast of `dataset` under `settings`, reporting to `progress`.

    Raise `InputError` if there is no forecast.
    """
    settings = settings or Settings()
    return run_ablation(load_forecast_panel(dataset, settings, progress), settings, progress)


def run_ablation(panel: Panel, settings: Settings, progress: ProgressCallback = ignore_progress) -> Fit:
    """Train one network on `panel` with random factor masks, and return its scores under every mask.

    `settings.refits` subsets are also refitted, as a check. Report to `progress`.
    """
    factor_names = get_factor_names(settings.factors)
    factor_count = len(factor_names)
    split = TemporalSplit.from_panel(panel, settings)
    rng = np.random.default_rng(settings.seed)
    subset_numbers = np.arange(2**factor_count)
    is_removed = subset_numbers[:, None] >> np.arange(factor_count) & 1
    masks = np.zeros((len(subset_numbers), len(FACTORS)), np.float32)
    masks[:, :factor_count] = 1 - is_removed
    # Subset sizes are uniform. With uniform subsets, the largest and smallest would hardly ever be sampled.
    sampling_weights = 1 / comb(factor_count, is_removed.sum(axis=1)) / (factor_count + 1)

    progress(0.2, f"Scoring {len(subset_numbers):,} subsets of the factors")
    subsets = _build_subset_table(_score_masks(panel, split, masks, sampling_weights, rng), is_removed)

    refit_scores: dict[int, Scores] = {}
    for subset in rng.choice(subset_numbers, settings.refits, replace=False, p=sampling_weights):
        progress(0.5 + 0.5 * len(refit_scores) / settings.refits, "Checking against networks trained anew")
        refit_scores[subset] = refit_and_score(Model.CNN, panel, split, settings, masks[subset], MAX_TEST_ROWS)
    return Fit(
        subsets=subsets,
        factors=_build_factor_table(subsets, factor_names),
        interactions=_build_interaction_table(subsets, factor_names),
        refit_scores=pd.DataFrame(refit_scores.values(), list(refit_scores), Scores._fields).rename_axis("subset"),
        lag_profiles=_compute_lag_profiles(panel, sample_rows(split.all_rows))[factor_names],
        seed=settings.seed,
    )


def _score_masks(
    panel: Panel, split: TemporalSplit, masks: Float32Array, sampling_weights: FloatArray, rng: np.random.Generator
) -> FloatArray:
    """Return F1 and Brier score, with shape (masks, 2). Each mask's cut-off is chosen on the validation rows."""
    from epicarta.models.flows import neural

    training_rows = sample_rows(split.training_rows)
    validation_rows = sample_rows(split.validation_rows, MAX_VALIDATION_ROWS)
    test_rows = sample_rows(split.test_rows, MAX_TEST_ROWS)
    validation_labels = panel.get_labels(validation_rows)
    test_labels = panel.get_labels(test_rows)
    cumulative_weights = sampling_weights.cumsum()[:-1]

    def sample_masks(batch_size: int) -> Float32Array:
        return masks[cumulative_weights.searchsorted(rng.random(batch_size))]

    def score_probabilities(probabilities: Float32Array) -> Scores:
        validation_probabilities, test_probabilities = np.split(probabilities, [len(validation_rows)])
        cutoff = find_best_cutoff(validation_probabilities, validation_labels)
        return score_test_sample(test_probabilities, test_labels, cutoff, split)

    with threadpool_limits(1):
        classifier = neural.train_classifier(
            panel.build_lagged_features(training_rows, split.lag),
            panel.get_labels(training_rows),
            sample_masks,
            rng,
            step_multiplier=STEP_MULTIPLIER,
        )
        scored_rows = np.concatenate([validation_rows, test_rows])
        compute_logits = classifier.build_mask_evaluator(panel.build_lagged_features(scored_rows, split.lag))

        def score_batch(subsets: IntArray) -> list[Scores]:
            return [score_probabilities(probabilities) for probabilities in expit(compute_logits(masks[subsets]))]

        batches = np.arange(len(masks)).reshape(-1, SUBSET_BATCH_SIZE)
        return np.concatenate(map_in_threads(score_batch, batches))


def _build_subset_table(scores: FloatArray, is_removed: IntArray) -> pd.DataFrame:
    """Return `Fit.subsets` from `scores` (subsets, 2) and `is_removed` (subsets, factors)."""
    f1, brier = scores.T
    brier_losses = brier - brier[0]
    single_factor_losses = brier_losses[2 ** np.arange(is_removed.shape[1])]
    columns = {
        "size": is_removed.sum(axis=1),
        "f1": f1,
        "brier": brier,
        "f1_loss": f1[0] - f1,
        "brier_loss": brier_losses,
        "beyond_parts": brier_losses - is_removed @ single_factor_losses,
    }
    return pd.DataFrame(columns).rename_axis("subset")


def _build_factor_table(subsets: pd.DataFrame, factor_names: list[str]) -> pd.DataFrame:
    single_factor_subsets = 2 ** np.arange(len(factor_names))
    factors = subsets.loc[single_factor_subsets, ["f1_loss", "brier_loss"]].set_axis(factor_names)
    for score in Scores._fields:
        factors[f"shapley_{score}"] = compute_shapley_values(subsets[f"{score}_loss"].to_numpy())
    return factors.rename_axis("factor")


def _build_interaction_table(subsets: pd.DataFrame, factor_names: list[str]) -> pd.DataFrame:
    brier_losses = subsets["brier_loss"].to_numpy()
    interactions = np.full((len(factor_names), len(factor_names)), np.nan)
    for first, second in combinations(range(len(factor_names)), 2):
        interactions[first, second] = compute_interaction_index(brier_losses, first, second)
        interactions[second, first] = interactions[first, second]
    return pd.DataFrame(interactions, factor_names, factor_names).rename_axis("factor")


def _compute_lag_profiles(panel: Panel, row_indices: IntArray) -> pd.DataFrame:
    """Return each factor's mean on its original scale, by outcome and by the number of periods before the row.

    A place factor is averaged over both endpoints, and the path length over the pairs that have a path.
    """
    features = panel.build_lagged_features(row_indices, PROFILE_PERIOD_COUNT)[:, ::-1]
    channels = {name: features[:, :, index == CHANNEL_FACTORS] for index, name in enumerate(FACTORS)}
    values = {name: np.expm1(factor_channels).mean(axis=2).ravel() for name, factor_channels in channels.items()}
    values["flow"] = channels["flow"].ravel()
    values["path"] = 1 / pd.Series(channels["path"].ravel()).replace(0, np.nan)
    periods_before = np.arange(PROFILE_PERIOD_COUNT) + 1 + panel.incomplete_period_count
    group_keys = {
        "outcome": np.where(panel.get_labels(row_indices), "flow", "no flow").repeat(PROFILE_PERIOD_COUNT),
        "periods_before": np.tile(periods_before, len(row_indices)),
    }
    return pd.DataFrame(group_keys | values).groupby(list(group_keys)).mean()
