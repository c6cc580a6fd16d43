"""The speed of the national fit, against a stock GPyTorch multitask model that is trained to the same accuracy.

The optional argument is the stock model's time budget in seconds.
"""

import sys
import time
from typing import NamedTuple

import gpytorch
import numpy as np
import pandas as pd
import torch
from gpytorch import kernels
from scipy.special import ndtri

from benchmarks.harness import create_scratch_directory, measure_call, measure_command
from epicarta.data.load import load_dataset
from epicarta.models import prediction
from epicarta.models.common import geography
from epicarta.models.prediction import ALL_AREAS, Method, Role
from tests.support import real_data
from tests.support.servers import EPICARTA

DEFAULT_BUDGET_SECONDS = 180
STEPS_PER_EVALUATION = 10
WINDOW = {"start": "2020-09-11", "as_of": "2021-03-21"}


class TrainingRun(NamedTuple):
    """The cost and the best held-out error of the stock model."""

    seconds: float  # of training and one prediction
    step_count: int
    best_error: float


class MultitaskModel(gpytorch.models.ExactGP):
    """A Kronecker model with the areas as inputs and the days as tasks, and the pooled model's kinds of kernel."""

    def __init__(self, inputs, targets):
        """Condition on `targets` (areas, days) at `inputs`, which `build_inputs` returns."""
        day_count = targets.shape[1]
        input_count = inputs.shape[1]
        likelihood = gpytorch.likelihoods.MultitaskGaussianLikelihood(day_count, has_task_noise=False)
        super().__init__(inputs, targets, likelihood)
        terms = [
            kernels.MaternKernel(0.5, active_dims=range(3)),
            kernels.RBFKernel(active_dims=[3]),
            kernels.RBFKernel(ard_num_dims=input_count - 4, active_dims=range(4, input_count)),
        ]
        self.covariance = kernels.MultitaskKernel(kernels.AdditiveKernel(*map(kernels.ScaleKernel, terms)), day_count)

    def forward(self, inputs):
        """Return the prior at `inputs`."""
        mean = inputs.new_zeros(len(inputs), self.covariance.num_tasks)
        return gpytorch.distributions.MultitaskMultivariateNormal(mean, self.covariance(inputs))

    @torch.no_grad()
    def predict_mean(self, inputs):
        """Return the posterior mean (areas, days) at `inputs`.

        GPyTorch's `eval` mode would build the dense covariance of every held-out cell with every training cell.
        """
        covariance = self.likelihood(self(*self.train_inputs)).lazy_covariance_matrix
        weights = covariance.solve(self.train_targets.reshape(-1, 1))
        mean = self.covariance.forward(inputs, *self.train_inputs) @ weights
        return mean.reshape(len(inputs), -1).numpy()


def build_inputs(dataset):
    """Return the position (three columns), group and features of each area of `dataset`, scaled for the kernels."""
    positions = geography.compute_positions_km(dataset.areas) / 500
    group_codes = pd.factorize(dataset.areas["group"])[0] * 10
    normal_scores = ndtri(geography.compute_percentiles(geography.build_feature_table(dataset))) / 12
    return torch.tensor(np.c_[positions, group_codes, normal_scores])


def train_stock_model(dataset, result, target_error, budget_seconds):
    """Train on the split of `dataset` in `result` until `target_error` or `budget_seconds`, and return the run.

    The stock model has the advantage that its best step is chosen on the held-out areas.
    """
    is_training = np.array(result.areas["role"] == Role.TRAINING)
    is_held_out = np.array(result.areas["role"] == Role.HELD_OUT)
    inputs = build_inputs(dataset)
    rates = result.observed.to_numpy().T
    roots = np.sqrt(rates[is_training])
    daily_mean = roots.mean(axis=0)
    daily_std = roots.std(axis=0)
    torch.manual_seed(0)
    model = MultitaskModel(inputs[is_training], torch.tensor((roots - daily_mean) / daily_std)).double()
    log_likelihood = gpytorch.mlls.ExactMarginalLogLikelihood(model.likelihood, model)
    optimiser = torch.optim.Adam(model.parameters(), 0.1)

    def compute_held_out_error():
        predicted = (daily_mean + daily_std * model.predict_mean(inputs[is_held_out])).clip(0) ** 2
        return np.abs(predicted - rates[is_held_out]).mean()

    training_seconds = 0
    step_count = 0
    best_error = np.inf
    while training_seconds < budget_seconds and best_error > target_error:
        start = time.perf_counter()
        for _ in range(STEPS_PER_EVALUATION):
            optimiser.zero_grad()
            (-log_likelihood(model(*model.train_inputs), model.train_targets)).backward()
            optimiser.step()
        training_seconds += time.perf_counter() - start
        step_count += STEPS_PER_EVALUATION
        prediction_seconds, error = measure_call(compute_held_out_error)
        best_error = min(best_error, error)
        print(f"  {step_count} steps, {training_seconds:.0f} s: error {error:.2f}", flush=True)
    return TrainingRun(training_seconds + prediction_seconds, step_count, best_error)


def run_benchmark(budget_seconds):
    """Print the times of both models and of the command, and that of the stock model within `budget_seconds`."""
    path = real_data.write_dataset_file(create_scratch_directory(), "states")
    dataset = load_dataset(path)
    pooled_seconds, result = measure_call(lambda: prediction.fit(dataset, prediction.Settings(**WINDOW)), repeats=3)
    paper_seconds, _ = measure_call(
        lambda: prediction.fit(dataset, prediction.Settings(**WINDOW, model="paper")), repeats=3
    )
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in WINDOW.items()]
    command_seconds, megabytes = measure_command(
        EPICARTA, "run", "prediction", path, "--out", create_scratch_directory(), *flags
    )
    error = result.scores.at[(ALL_AREAS, Method.MODEL), "rate_mae"]
    print(f"pooled model: {pooled_seconds:.1f} s, error {error:.2f}; paper's model: {paper_seconds:.1f} s")
    print(f"command: {command_seconds:.1f} s, {megabytes:.0f} MB")

    target_error = 1.01 * error
    run = train_stock_model(dataset, result, target_error, budget_seconds)
    verdict = "reached" if run.best_error <= target_error else "not reached"
    print(
        f"stock model: best error {run.best_error:.2f}; target {verdict} after {run.seconds:.0f} s and "
        f"{run.step_count} steps, {run.seconds / pooled_seconds:.0f}x the pooled model's time"
    )


if __name__ == "__main__":
    run_benchmark(float(sys.argv[1]) if len(sys.argv) > 1 else DEFAULT_BUDGET_SECONDS)
