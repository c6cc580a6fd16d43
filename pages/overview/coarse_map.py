"""The shared map of rates at a coarser level or over a longer period than each area's week."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
import pandas as pd

from epicarta.components.formatting import format_date, format_number
from epicarta.components.maps.layers import Emphasis, Scale, build_layer_table, compute_fixed_breaks
from epicarta.components.maps.legend import Legend
from epicarta.data.period import Period
from epicarta.models import overview
from epicarta.models.common.rates import is_rate_unit
from epicarta.models.disclosure import SUPPRESSED, mask_suppressed
from epicarta.models.overview.map_details import compute_detail_rates, expand_counts
from epicarta.pages.common.period_labels import format_period_date
from epicarta.pages.overview.formatting import MISSING_LABEL
from epicarta.pages.overview.view_model import MapMeasure, OverviewViewModel


def format_detail(result: overview.SharedFit, detail: overview.MapDetail) -> str:
    """Return `detail` of `result` as in "groups, 4 weeks"."""
    period_count = result.block_length if detail.has_blocks else 1
    return f"{'groups' if detail.has_groups else 'areas'}, {result.period.format_count(period_count)}"


@dataclass(frozen=True)
class CoarseMap:
    """The map of `view_model`, whose shared `result` is drawn at a coarser detail."""

    view_model: OverviewViewModel
    result: overview.SharedFit

    @classmethod
    def from_view_model(cls, view_model: OverviewViewModel) -> Self | None:
        """Return the map of `view_model`, or None if it shows the week of each area."""
        result = view_model.result
        is_coarse = view_model.measure is MapMeasure.RATE and view_model.detail is not overview.MapDetail.AREAS
        return cls(view_model, result) if is_coarse and isinstance(result, overview.SharedFit) else None

    @cached_property
    def counts(self) -> pd.Series:
        """The shared count that colours each area."""
        return self._select_row(_compute_tables(self.result, self.view_model.detail)[0])

    def build_layer(self) -> pd.DataFrame:
        """Return the layer table."""
        rates = self._select_row(_compute_tables(self.result, self.view_model.detail)[1])
        groups = self.result.areas["group"].tolist()
        tooltips = list(map(self._format_tooltip, self.counts.tolist(), rates.tolist(), groups))
        return build_layer_table(rates, self._build_scale(), np.full(len(rates), Emphasis.PLAIN), tooltips)

    def build_legend(self) -> Legend:
        """Return the legend, whose title names the level and the period, and why the map opens on them."""
        labels = {
            f"under {self.result.suppression_limit} cases": (self.counts == SUPPRESSED).any(),
            MISSING_LABEL: self.counts.hasnans,
        }
        return Legend(self._build_scale(), {}, ", or ".join(label for label in labels if labels[label]) or None)

    def format_note(self) -> str:
        """Return a sentence on what the map shows, and why if it opens so."""
        level = "group" if self.view_model.detail.has_groups else "area"
        return f"The map shows each {level} in {self._period_text}{self._reason_clause}."

    @property
    def _reason_clause(self) -> str:
        if self.view_model.default_detail is overview.MapDetail.AREAS:
            return ""
        return f", as most areas are under {self.result.suppression_limit} a {self.result.period.noun}"

    @cached_property
    def _date(self) -> pd.Timestamp:
        """The date of the last row that has ended by the selected week, or NaT."""
        week_end = self.result.weekly_totals.index[self.view_model.week_index]
        dates = self.result.detail_counts[self.view_model.detail].index
        return dates[dates <= week_end].max()

    @cached_property
    def _period_text(self) -> str:
        period = self.result.period
        if not self.view_model.detail.has_blocks:
            return f"the {period.noun}"
        text = f"the {period.format_count(self.result.block_length)}"
        if pd.isna(self._date):
            return f"{text} that have not ended yet"
        if self.result.data_period in (Period.DAY, Period.MONTH):
            return f"{text} to {format_period_date(self._date, period)}"
        return f"{text} from {format_date(period.shift(self._date, 1 - self.result.block_length))}"

    def _select_row(self, table: pd.DataFrame) -> pd.Series:
        return table.reindex([self._date]).iloc[0]

    def _build_scale(self) -> Scale:
        detail = self.view_model.detail
        title = f"{self.result.unit.capitalize()} in {self._period_text}{', by group' if detail.has_groups else ''}"
        return Scale.from_breaks(title + self._reason_clause, _compute_tables(self.result, detail)[2])

    def _format_tooltip(self, count: float, rate: float, group: str) -> str:
        if np.isnan(count):
            return MISSING_LABEL
        text = f"{self.view_model.dataset.disclosure.format_count(count)} cases in {self._period_text}"
        if self.view_model.detail.has_groups:
            text = f"{group}: {text}"
        return f"{text}\n{format_number(rate)} per 100,000" if self.view_model.has_rates and count > 0 else text


@lru_cache(maxsize=8)
def _compute_tables(
    result: overview.SharedFit, detail: overview.MapDetail
) -> tuple[pd.DataFrame, pd.DataFrame, list[float]]:
    """Return the counts and the rates of `detail` of `result`, both dates by areas, and the breaks of the rates."""
    counts = expand_counts(result.detail_counts[detail], detail, result.areas)
    rates = compute_detail_rates(counts, detail, result.areas) if is_rate_unit(result.unit) else mask_suppressed(counts)
    return counts, rates, compute_fixed_breaks(rates.to_numpy())
