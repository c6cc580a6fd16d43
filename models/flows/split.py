"""Split the rows of a panel by time into training, validation and test sets."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from epicarta.data.errors import InputError
from epicarta.models.common.kernels import IntArray
from epicarta.models.flows.panel import Panel
from epicarta.models.flows.settings import Settings

MIN_LAG = 3  # periods
MIN_PERIOD_COUNT = 20  # complete periods beyond the lag
MIN_CLASS_SIZE = 20  # selection rows with a flow, and without one
MIN_HOLDOUT_FLOW_COUNT = 5  # in the validation set, and in the test set
VALIDATION_FRACTION = 0.25  # of the training periods, at their end
MAX_SAMPLE_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class TemporalSplit:
    """Indices of the panel rows that are at risk and have a known label, in three consecutive ranges of periods."""

    selection_rows: IntArray  # train the candidates for model selection
    validation_rows: IntArray
    test_rows: IntArray
    test_periods: range
    unpredictable_counts: IntArray  # (periods,): flows on pairs that were not at risk, which every model misses
    lag: int  # periods

    @classmethod
    def from_panel(cls, panel: Panel, settings: Settings) -> Self:
        """Split `panel` at `settings.split`. Raise `InputError` if it has too few periods, or too few of a label."""
        lag = max(math.ceil(settings.lag_days / panel.period_days), MIN_LAG)
        period_count = panel.complete_period_count
        first_period = lag + panel.incomplete_period_count
        required_count = MIN_PERIOD_COUNT + first_period
        if period_count < required_count:
            unit = "days" if panel.period_days == 1 else "weeks"
            raise InputError(
                f"Too few {unit} for a forecast: {max(period_count, 0)} are complete, and it needs {required_count}."
            )

        periods = panel.rows["period"].to_numpy()
        is_at_risk = panel.rows["infectious"].to_numpy() > 0
        labelled_rows = np.flatnonzero(is_at_risk & panel.rows["flow"].notna().to_numpy())
        test_start = round(settings.split * period_count)
        validation_start = test_start - round(VALIDATION_FRACTION * (test_start - first_period))
        boundaries = np.searchsorted(periods[labelled_rows], [first_period, validation_start, test_start, period_count])
        _, selection_rows, validation_rows, test_rows, _ = np.split(labelled_rows, boundaries)
        _check_class_sizes(panel, selection_rows, validation_rows, test_rows)
        unpredictable_counts = np.bincount(periods[~is_at_risk], minlength=period_count)
        test_periods = range(test_start, period_count)
        return cls(selection_rows, validation_rows, test_rows, test_periods, unpredictable_counts, lag)

    @property
    def training_rows(self) -> IntArray:
        """The rows before the test periods."""
        return np.concatenate([self.selection_rows, self.validation_rows])

    @property
    def all_rows(self) -> IntArray:
        """The rows of all three sets."""
        return np.concatenate([self.training_rows, self.test_rows])

    @property
    def unpredictable_test_count(self) -> int:
        """The number of flows in the test periods on pairs that were not at risk."""
        return int(self.unpredictable_counts[self.test_periods].sum())


def sample_rows(row_indices: IntArray, max_count: int = MAX_SAMPLE_ROWS) -> IntArray:
    """Return at most `max_count` of `row_indices`, evenly spaced so that every period keeps its proportion."""
    sample_size = min(len(row_indices), max_count)
    return row_indices.take(np.linspace(0, len(row_indices) - 1, sample_size, dtype=int))


def _check_class_sizes(panel: Panel, selection_rows: IntArray, validation_rows: IntArray, test_rows: IntArray) -> None:
    negative_count, positive_count = np.bincount(panel.get_labels(selection_rows).astype(int), minlength=2)
    holdout_flow_count = min(panel.get_labels(validation_rows).sum(), panel.get_labels(test_rows).sum())
    if min(negative_count, positive_count) < MIN_CLASS_SIZE or holdout_flow_count < MIN_HOLDOUT_FLOW_COUNT:
        rare_class = "pairs without a flow" if negative_count < MIN_CLASS_SIZE <= positive_count else "flows"
        raise InputError(
            f"Too few {rare_class} for a forecast: it needs some early, midway and late between the first and the "
            "last day. Try other dates, or cells of another size."
        )
