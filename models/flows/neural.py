"""The convolutional network and the perceptron. This module imports torch, so import it only inside a running fit."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from epicarta.models.common.kernels import Float32Array, compile_kernel
from epicarta.models.flows.factors import CHANNEL_FACTORS, FACTORS

FILTER_COUNT = 12
KERNEL_PERIODS = 3
HIDDEN_UNIT_COUNT = 24
MAX_STANDARDIZATION_ROWS = 4000
MAX_Z_SCORE = 8
BATCH_SIZE = 256
EPOCH_COUNT = 12
MIN_STEP_COUNT = 80
MAX_STEP_COUNT = 400
WARMUP_STEP_COUNT = 20
LEARNING_RATE = 0.01
WEIGHT_DECAY = 0.3

# A mask has one entry for each of FACTORS: 1 to include the factor, and 0 to remove it.
# A sampler takes a batch size, and returns masks of shape (batch size, factors) or (1, factors).
MaskSampler = Callable[[int], Float32Array]


class FlowClassifier(nn.Module):
    """A temporal convolution followed by two dense layers, or a perceptron with one hidden layer.

    The perceptron is the special case whose kernel spans all periods, followed by one dense layer. A removed factor
    is set to its mean, and the mask is an additional input of the first layer.
    """

    def __init__(self, features: Float32Array, *, is_convolutional: bool) -> None:
        """Initialise the weights, and estimate the standardisation from `features` of shape (rows, lag, channels)."""
        super().__init__()
        lag = features.shape[1]
        self.kernel_periods: int = KERNEL_PERIODS if is_convolutional else lag
        filter_count = FILTER_COUNT if is_convolutional else HIDDEN_UNIT_COUNT

        sample = torch.from_numpy(features[:: len(features) // MAX_STANDARDIZATION_ROWS + 1])
        standard_deviation = sample.std((0, 1))
        self.mean = sample.mean((0, 1))
        self.scale = torch.where(standard_deviation > 1e-6, 1 / standard_deviation, 0)

        self.convolution = nn.Linear(self.kernel_periods * len(CHANNEL_FACTORS), filter_count)
        self.mask_embedding = nn.Linear(len(FACTORS), filter_count, bias=False)
        layers: list[nn.Module] = [nn.ReLU()]
        if is_convolutional:
            window_count = lag - self.kernel_periods + 1
            layers += [nn.Linear(window_count * filter_count, HIDDEN_UNIT_COUNT), nn.ReLU()]
        self.head = nn.Sequential(*layers, nn.Linear(HIDDEN_UNIT_COUNT, 1))

    def apply_first_layer(self, features: Tensor, masks: Tensor) -> Tensor:
        """Return the pre-activations (rows, units) of `features`, which are affine in `masks`.

        The convolution is a matrix product over unfolded windows, which is three times as fast as `Conv1d`.
        """
        channel_count = len(CHANNEL_FACTORS)
        channel_scales = (self.scale * masks[:, CHANNEL_FACTORS])[:, None]
        z_scores = (features - self.mean).mul_(channel_scales).clamp_(-MAX_Z_SCORE, MAX_Z_SCORE)
        windows = z_scores.flatten(1).unfold(1, self.kernel_periods * channel_count, channel_count)
        activations: Tensor = self.convolution(windows.contiguous()) + self.mask_embedding(1 - masks)[:, None]
        return activations.flatten(1)

    def forward(self, features: Tensor, masks: Tensor) -> Tensor:
        """Return the logits (rows,) of `features` (rows, lag, channels) under `masks` (rows or 1, factors)."""
        logits: Tensor = self.head(self.apply_first_layer(features, masks))
        return logits[:, 0]

    @torch.inference_mode()
    def predict_probabilities(self, features: Float32Array, mask: Float32Array) -> Float32Array:
        """Return the probabilities (rows,) of `features` (rows, lag, channels) under one `mask` (factors,)."""
        return self.forward(torch.from_numpy(features), torch.from_numpy(mask[None])).sigmoid().numpy()

    @torch.inference_mode()
    def build_mask_evaluator(self, features: Float32Array) -> Callable[[Float32Array], Float32Array]:
        """Return a thread-safe function from masks (masks, factors) to the logits (masks, rows) of `features`.

        Each factor's contribution to the first layer is computed once, so that a mask costs only their sum. The
        network must be convolutional.
        """
        feature_tensor = torch.from_numpy(features)
        # One mask per factor, and then the empty mask, which gives the intercept.
        basis_masks = torch.cat([torch.eye(len(FACTORS)), torch.zeros(1, len(FACTORS))])
        activations = [self.apply_first_layer(feature_tensor, mask[None]).numpy() for mask in basis_masks]
        contributions = np.stack(activations, axis=2)
        contributions[:, :, :-1] -= contributions[:, :, -1:]
        parameters = [parameter.detach().numpy() for parameter in self.head.parameters()]
        hidden_weights, hidden_bias, output_weights, output_bias = parameters

        def compute_logits(masks: Float32Array) -> Float32Array:
            coefficients = np.vstack([masks.T, np.ones(len(masks), np.float32)]).copy()
            logits = _apply_head(contributions, coefficients, hidden_weights, hidden_bias, output_weights[0])
            return np.asarray(logits.T + output_bias)

        return compute_logits


def train_classifier(
    features: Float32Array,
    labels: Float32Array,
    sample_masks: MaskSampler,
    rng: Generator,
    *,
    is_convolutional: bool = True,
    step_multiplier: int = 1,
) -> FlowClassifier:
    """Return a classifier trained with AdamW on `features` (rows, lag, channels) and binary `labels` (rows,).

    `sample_masks` gives the factor masks of each batch, and `rng` the initial weights and the batches. Unless
    `is_convolutional`, it is a perceptron. `step_multiplier` multiplies the step count and divides the weight decay.
    """
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(int(rng.integers(2**31)))
        classifier = FlowClassifier(features, is_convolutional=is_convolutional)
    base_step_count = min(MAX_STEP_COUNT, max(EPOCH_COUNT * len(features) // BATCH_SIZE, MIN_STEP_COUNT))
    step_count = step_multiplier * base_step_count
    optimiser = torch.optim.AdamW(classifier.parameters(), weight_decay=WEIGHT_DECAY / step_multiplier, fused=True)
    for step, batch in enumerate(rng.integers(len(features), size=(step_count, BATCH_SIZE))):
        # Linear warm-up, then linear decay.
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * min((step + 1) / WARMUP_STEP_COUNT, 1 - step / step_count)
        logits = classifier(torch.from_numpy(features[batch]), torch.from_numpy(sample_masks(BATCH_SIZE)))
        loss = nn.functional.binary_cross_entropy_with_logits(logits, torch.from_numpy(labels[batch]))
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
    return classifier


def build_constant_sampler(mask: Float32Array) -> MaskSampler:
    """Return a sampler that gives `mask` (factors,) for every row."""
    return lambda _batch_size: mask[None].astype(np.float32)


@compile_kernel
def _apply_head(
    contributions: Float32Array,
    coefficients: Float32Array,
    hidden_weights: Float32Array,
    hidden_bias: Float32Array,
    output_weights: Float32Array,
) -> Float32Array:
    """Return logits (rows, masks) without the output bias. It works by row, so that its data fit the CPU cache.

    `contributions` is (rows, units, factors + 1), `coefficients` (factors + 1, masks), and `hidden_weights`
    (hidden units, units). `hidden_bias` and `output_weights` are (hidden units,).
    """
    mask_count = coefficients.shape[1]
    logits = np.zeros((len(contributions), mask_count), np.float32)
    activations = np.empty((contributions.shape[1], mask_count), np.float32)
    flat_activations = activations.reshape(-1)
    hidden = np.empty((len(hidden_weights), mask_count), np.float32)
    for row in range(len(contributions)):
        np.dot(contributions[row], coefficients, activations)
        for index in range(len(flat_activations)):
            flat_activations[index] = max(flat_activations[index], np.float32(0))
        np.dot(hidden_weights, activations, hidden)
        for unit in range(len(hidden_weights)):
            for mask in range(mask_count):
                logits[row, mask] += output_weights[unit] * max(hidden[unit, mask] + hidden_bias[unit], np.float32(0))
    return logits
