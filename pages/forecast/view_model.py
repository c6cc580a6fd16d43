"""The live controls and the view model of the forecast page."""

from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

import pandas as pd

from epicarta.components.controls import compute_slider_stops
from epicarta.components.formatting import format_count
from epicarta.models import forecast
from epicarta.models.common.rates import RATE_BREAKS
from epicarta.models.common.settings import Options
from epicarta.models.disclosure import SUPPRESSED, format_class, mask_suppressed
from epicarta.models.forecast.classification import MIN_RESOLVED_PROBABILITY
from epicarta.models.forecast.redaction import PROBABILITY_BREAKS
from epicarta.models.nowcast import round_estimate
from epicarta.models.nowcast.series import NowcastLevel
from epicarta.pages.common.view_model import BaseViewModel

Result = forecast.Fit | forecast.SharedFit
WHOLE_NAME = "All areas"


class MapMeasure(StrEnum):
    """The column of `ForecastViewModel.table` that colours the map."""

    RATE = "rate"
    PROBABILITY = "probability"


class Controls(Options):
    """The live controls that are not thresholds."""

    map: MapMeasure = MapMeasure.RATE


@dataclass(frozen=True)
class ForecastViewModel(BaseViewModel[Result, forecast.Thresholds, Controls]):
    """A forecast at one horizon and incidence threshold."""

    @property
    def table(self) -> pd.DataFrame:
        """Every area's forecast at the thresholds."""
        return classify_areas(self.result, self.thresholds)

    @property
    def incidence(self) -> float:
        """The incidence threshold, or its default."""
        return self.result.resolve_incidence(self.thresholds)

    @property
    def incidence_stops(self) -> list[float]:
        """The stops of the threshold slider, which are the same at every horizon."""
        if isinstance(self.result, forecast.SharedFit):
            largest_rate = 2 * max(
                self.incidence, self.result.default_incidence, *collect_median_rates(self.result).dropna()
            )
            return sorted({self.incidence, *(rate for rate in RATE_BREAKS if 1 <= rate <= largest_rate)})
        return _compute_incidence_stops(self.result)

    @property
    def noun(self) -> str:
        """`week`, `fortnight` or `month`."""
        return self.result.period.noun

    @property
    def target_week(self) -> str:
        """The phrase for the week at the horizon."""
        return self.result.format_target_week(self.thresholds.horizon)

    def format_count(self, count: float) -> str:
        """Return `count` as text, or "under" the suppression limit."""
        if isinstance(self.result, forecast.SharedFit):
            return self.result.disclosure.format_count(count)
        return format_count(count)

    def format_probability(self, probability: float) -> str:
        """Return `probability` as a percentage, as its shared class, or as a bound where it is too near 0 or 1."""
        if isinstance(self.result, forecast.SharedFit):
            return format_class(probability, PROBABILITY_BREAKS, ".0%")
        if pd.isna(probability):
            return "–"
        if probability < MIN_RESOLVED_PROBABILITY:
            return "under 5%"
        if probability > 1 - MIN_RESOLVED_PROBABILITY:
            return "over 95%"
        return f"{probability:.0%}"

    def format_missing_reason(self, last_reported: float) -> str:
        """Return why an area whose last count is `last_reported` has no forecast."""
        if last_reported == SUPPRESSED:
            return f"its count in {self.result.format_last_week()} is {self.format_count(last_reported)}"
        return f"its last {self.noun} is not known"

    def format_last_week(self, estimate: float, reported: float) -> str:
        """Return the last week's `reported` count as text, after its nowcast `estimate` if the two read differently."""
        reported_text = self.format_count(reported)
        if self.format_count(estimate) == reported_text:
            return reported_text
        if estimate == SUPPRESSED:
            return f"{self.format_count(estimate)} ({reported_text} reported so far)"
        return f"about {format_count(round_estimate(estimate, reported))} ({reported_text} reported so far)"

    def format_interval(self, lower: float, upper: float) -> str:
        """Return the interval between the counts `lower` and `upper` as text."""
        if upper == SUPPRESSED:
            return self.format_count(upper)
        return f"{self.format_count(lower)} to {self.format_count(upper)}"


def format_total_forecasts(result: Result, horizon: int) -> dict[str, str]:
    """Return the forecasts of `result` at `horizon` as text, by name: the whole, then the groups, largest first."""
    return {
        WHOLE_NAME if level == NowcastLevel.TOTAL else key: forecast.format_expectation(result, *counts)
        for (level, key), *counts in forecast.summarize_totals(result, horizon).itertuples()
    }


@lru_cache(maxsize=32)
def classify_areas(result: Result, thresholds: forecast.Thresholds) -> pd.DataFrame:
    """Return `forecast.classify` of `result` at `thresholds`, cached for all the builders of one slider step."""
    return forecast.classify(result, thresholds)


@lru_cache(maxsize=8)
def collect_median_rates(result: Result) -> pd.Series:
    """Return the median rates of `result` at all horizons, so that colours and stops are the same at each."""
    tables = (forecast.classify(result, forecast.Thresholds(horizon=horizon)) for horizon in forecast.HORIZONS)
    return mask_suppressed(pd.concat(table["rate"] for table in tables))


@lru_cache(maxsize=8)
def _compute_incidence_stops(result: Result) -> list[float]:
    return [stop for stop in compute_slider_stops(collect_median_rates(result), result.default_incidence) if stop >= 0]
