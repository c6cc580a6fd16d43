"""The live controls and the view model of the spatial prediction page."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, lru_cache

import pandas as pd

from epicarta.components.formatting import format_date, format_number
from epicarta.data.period import Period
from epicarta.models import prediction
from epicarta.models.common.settings import Options
from epicarta.models.disclosure import SUPPRESSED, mask_suppressed
from epicarta.models.prediction import Phase, Role
from epicarta.pages.common.view_model import BaseViewModel

MAX_OUTLINED_AREAS = 150  # by default, more held-out areas are not outlined, because outlines would hide the colours
ROLE_TOKENS = {Role.TRAINING: "cool", Role.HELD_OUT: "warm", Role.UNREPORTED: "urgent", Role.EXCLUDED: "none"}


class MapMeasure(StrEnum):
    """The column of `PredictionViewModel.table` that colours the map."""

    PREDICTED = "predicted"
    OBSERVED = "observed"
    ERROR = "error"
    UNCERTAINTY = "uncertainty"


class Outline(StrEnum):
    """The areas that are outlined: the unreported ones, or the held-out ones too."""

    UNREPORTED = "unreported"
    BOTH = "both"


class Controls(Options):
    """The live controls. The default `outline` depends on the number of held-out areas."""

    map: MapMeasure = MapMeasure.PREDICTED
    outline: Outline | None = None


@dataclass(frozen=True)
class PredictionViewModel(BaseViewModel[prediction.Fit | prediction.SharedFit, prediction.Thresholds, Controls]):
    """A spatial prediction in the period of the time slider."""

    @property
    def is_initial_phase(self) -> bool:
        """Whether the periods are the days since each area's first count, and not dates."""
        return self.result.settings.phase is Phase.INITIAL

    @property
    def period_labels(self) -> dict[str, str]:
        """The label of each period, by a key that sorts chronologically."""
        return _build_period_labels(self.result)

    @cached_property
    def period_index(self) -> int:
        """The index of the displayed period."""
        return self.state.find_week_index(list(self.period_labels))

    @property
    def period_label(self) -> str:
        """The label of the displayed period."""
        return list(self.period_labels.values())[self.period_index]

    @property
    def default_outline(self) -> Outline:
        """The outline that applies until the user chooses one."""
        held_out_count = (self.result.areas["role"] == Role.HELD_OUT).sum()
        return Outline.BOTH if held_out_count <= MAX_OUTLINED_AREAS else Outline.UNREPORTED

    @property
    def outline(self) -> Outline:
        """The chosen outline, or else the default."""
        return self.controls.outline or self.default_outline

    @cached_property
    def table(self) -> pd.DataFrame:
        """Every area's rates in the displayed period."""
        result = self.result
        observed, predicted, lower, upper = (
            rates.to_numpy()[self.period_index]
            for rates in (result.observed, result.predicted, result.lower, result.upper)
        )
        return result.areas.assign(
            observed=observed,
            predicted=predicted,
            lower=lower,
            upper=upper,
            error=mask_suppressed(predicted) - mask_suppressed(observed),
            uncertainty=mask_suppressed(upper) - lower.clip(0),
            is_unreported=result.is_missing.to_numpy()[self.period_index] & ~pd.isna(predicted),
        )

    def format_rate(self, rate: float) -> str:
        """Return `rate` as text. A suppressed one reads as the count that it stands for, such as "under 5 cases"."""
        if isinstance(self.result, prediction.SharedFit) and rate == SUPPRESSED:
            return f"{self.result.disclosure.format_count(rate)} {self.result.settings.outcome}"
        return format_number(rate)

    def format_estimate(self, predicted: float, lower: float, upper: float) -> str:
        """Return the rate `predicted` with its interval from `lower` to `upper`, unless all are suppressed."""
        if upper == SUPPRESSED:
            return self.format_rate(upper)
        return f"{self.format_rate(predicted)} ({format_interval(lower, upper)})"


def format_interval(lower: float, upper: float) -> str:
    """Return the interval between the rates `lower` and `upper`. A suppressed `lower` is 0."""
    return f"{format_number(max(lower, 0))} to {format_number(upper)}"


@lru_cache(maxsize=8)
def _build_period_labels(result: prediction.BaseFit) -> dict[str, str]:
    if result.settings.phase is Phase.INITIAL:
        return {f"{day:02}": f"Day {day}" for day in result.observed.index}
    format_label = Period.MONTH.format_date if result.data_period is Period.MONTH else format_date
    return {str(period.date()): format_label(period) for period in result.observed.index}
