"""The live controls of the overview, and the values that its builders share."""

import math
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from epicarta.components.formatting import format_date
from epicarta.data.period import Period
from epicarta.models import overview
from epicarta.models.common.rates import is_rate_unit
from epicarta.models.common.settings import Options
from epicarta.models.overview.map_details import select_default_detail
from epicarta.pages.common.view_model import BaseViewModel
from epicarta.pages.overview.formatting import format_unknown_count

_classify_cached = lru_cache(maxsize=32)(overview.classify)
_estimate_area_growth_cached = lru_cache(maxsize=32)(overview.estimate_area_growth)


class MapMeasure(StrEnum):
    """The quantity that colours the map."""

    RATE = "rate"
    CHANGE = "change"
    GROWTH = "growth"
    RT = "rt"


class Controls(Options):
    """The live controls. Each field's name is its query name."""

    map: MapMeasure = MapMeasure.RATE
    detail: overview.MapDetail | None = None  # of the shared map of rates; by default it follows from the counts


@dataclass(frozen=True)
class OverviewViewModel(BaseViewModel[overview.Fit | overview.SharedFit, overview.Thresholds, Controls]):
    """The overview of the week that the time slider selects."""

    @cached_property
    def week_keys(self) -> list[str]:
        """The ISO date of each week of the result."""
        return list(self.result.weekly_totals.index.strftime("%Y-%m-%d"))

    @cached_property
    def week_index(self) -> int:
        """The index of the selected week."""
        return self.state.find_week_index(self.week_keys)

    @cached_property
    def table(self) -> pd.DataFrame:
        """The result of `overview.classify` for the selected week."""
        return _classify_cached(self.result, self.week_index)

    @property
    def growth_table(self) -> pd.DataFrame:
        """The result of `overview.estimate_area_growth` for the selected week."""
        return _estimate_area_growth_cached(self.result, self.week_index)

    @cached_property
    def total(self) -> overview.Week:
        """The result of `overview.summarize_total` for the selected week."""
        return overview.summarize_total(self.result, self.week_index)

    @property
    def is_pending(self) -> bool:
        """Whether the selected week still receives reports, and has estimates."""
        return self.week_index >= self.result.area_weeks.first_pending_index

    @property
    def measures(self) -> list[MapMeasure]:
        """The measures that the result has. Rt needs a serial interval."""
        return [measure for measure in MapMeasure if measure is not MapMeasure.RT or self.result.serial_interval]

    @property
    def measure(self) -> MapMeasure:
        """The selected measure, with the growth rate in place of an Rt that the result does not have."""
        return self.controls.map if self.controls.map in self.measures else MapMeasure.GROWTH

    @property
    def is_latest(self) -> bool:
        """Whether the last week is selected."""
        return self.result.is_latest(self.week_index)

    @property
    def details(self) -> list[overview.MapDetail]:
        """The levels and periods that the map of rates can show. Only the shared view has a choice."""
        result = self.result
        return list(result.detail_counts) if isinstance(result, overview.SharedFit) else [overview.MapDetail.AREAS]

    @cached_property
    def default_detail(self) -> overview.MapDetail:
        """The one of `details` at which the map opens."""
        if isinstance(self.result, overview.SharedFit):
            return select_default_detail(self.result.detail_counts, self.result.suppression_limit)
        return overview.MapDetail.AREAS

    @property
    def detail(self) -> overview.MapDetail:
        """The selected one of `details`."""
        detail = self.controls.detail
        return detail if detail and detail in self.details else self.default_detail

    @property
    def selected_area(self) -> str | None:
        """The key of the selected area or grid cell."""
        key = self.state.selected
        return key if key in self.result.areas.index else None

    @property
    def has_rates(self) -> bool:
        """Whether the dataset has populations. Without them, the column `rate` holds counts."""
        return is_rate_unit(self.result.unit)

    @property
    def week_label(self) -> str:
        """The selected period: a week of daily data by its last day, and any other by its date."""
        period = self.result.data_period
        period_date = self.result.weekly_totals.index[self.week_index]
        if period is Period.MONTH:
            return period.format_date(period_date)
        preposition = "to" if period is Period.DAY else "of"
        return f"The {self.result.period.noun} {preposition} {format_date(period_date)}"

    @cached_property
    def previous_count_texts(self) -> list[str]:
        """The count or estimate of each area in the week before the selected one, or the reason that it has none."""
        counts = self.table["estimated_before"].to_numpy()
        limits = self.result.area_weeks.suppression_limits[self.week_index - 1]
        limits = limits if self.week_index else np.full(len(counts), np.nan)
        is_estimated = self.table["before"].to_numpy() != counts
        return [
            format_unknown_count(limit) if math.isnan(count) else f"{'≈' if is_estimate else ''}{count:,.0f}"
            for count, limit, is_estimate in zip(counts.tolist(), limits.tolist(), is_estimated.tolist(), strict=True)
        ]
