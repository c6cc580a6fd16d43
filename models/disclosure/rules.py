"""The rules for single values: which locations may be drawn, and how a count, an estimate or an index is shared."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar, cast

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.models.common.kernels import FloatArray

Values = TypeVar("Values", bound="pd.DataFrame | pd.Series | np.ndarray | float")

SUPPRESSED = -np.inf  # a shared count under `min_count`. It sorts first and survives scaling; NaN is unknown
ROUND_TO = 5
ESTIMATE_DIGITS = 2  # the significant digits of a shared estimate
PRIVATE_GRID_KM = 0.25
PUBLIC_GRID_KM = 0.02  # invisible on a map, but hides the exact coordinates of cases that share one point
MAX_HOUSEHOLD_CASES = 12  # an address with more cases is taken to be an apartment block or an institution
MAX_ADDRESS_SPAN_KM = 0.1  # the greatest distance between records of one address
KM_PER_DEGREE = 111.195


def format_shared_note(min_count: int) -> str:
    """Return the sentence that explains the shared view's rounding and its suppression below `min_count`."""
    return f"Shared view: counts under {min_count} are suppressed, and the others are rounded to {ROUND_TO}."


def mask_suppressed(values: Values) -> Values:
    """Return the shared `values` with NaN for `SUPPRESSED`. Use it before a ratio, a difference or a chart."""
    array = np.asarray(values, float)
    return _wrap_like(values, np.where(array == SUPPRESSED, np.nan, array))


def floor_to_class(values: Values, breaks: Sequence[float]) -> Values:
    """Return the lower bound of the legend class of each of `values`. NaN stays NaN.

    `breaks` are the ascending lower bounds, and must not depend on the data. The first class has all smaller values.
    """
    array = np.asarray(values, float)
    lower_bounds = np.asarray(breaks, float)[np.searchsorted(breaks[1:], array, "right")]
    return _wrap_like(values, np.where(np.isnan(array), np.nan, lower_bounds))


def format_class(lower_bound: float, breaks: Sequence[float], number_format: str = "g") -> str:
    """Return the class of `breaks` at `lower_bound`, as in `under 1`, `1 to 2` or `5 or more`, or a dash for NaN."""
    if math.isnan(lower_bound):
        return "–"
    labels = [format(value, number_format) for value in breaks]
    index = int(np.searchsorted(breaks[1:], lower_bound, "right"))
    if index == len(breaks) - 1:
        return f"{labels[index]} or more"
    return f"{labels[index]} to {labels[index + 1]}" if index else f"under {labels[1]}"


@dataclass(frozen=True)
class Disclosure:
    """The disclosure rules of one dataset."""

    public: bool  # the dataset key of the same name: its counts are already published
    min_count: int  # the smallest count that is not suppressed

    @classmethod
    def from_dataset(cls, dataset: Dataset) -> Self:
        """Return the rules that the spec of `dataset` declares."""
        return cls(dataset.spec.public, dataset.spec.min_count)

    @property
    def grid_km(self) -> float:
        """The cell size of the grid that drawn centres snap to, and the minimum width of a drawn ellipse."""
        return PUBLIC_GRID_KM if self.public else PRIVATE_GRID_KM

    def is_drawable(self, cases: FloatArray) -> np.ndarray:
        """Return whether each cluster has enough `cases` to be drawn for any role. A small one reveals an address."""
        return cases >= (1 if self.public else self.min_count)

    def is_drawable_location(self, cases: FloatArray, residents: FloatArray, homes_span_km: FloatArray) -> np.ndarray:
        """Return whether each location may be drawn. A possible single household may not, even in public data.

        `cases` counts all cases linked to the location, `residents` those who live there, and `homes_span_km` is the
        extent of their home coordinates.
        """
        is_household = (residents > 0) & (residents <= MAX_HOUSEHOLD_CASES) & (homes_span_km <= MAX_ADDRESS_SPAN_KM)
        has_few_visitors = cases - residents < self.min_count
        return np.asarray(self.is_drawable(cases) & ~(is_household & has_few_visitors))

    def is_nameable(self, residents: FloatArray) -> np.ndarray:
        """Return whether each location's id may be shown. The id of one with `residents` may be a home address."""
        return np.asarray((residents == 0) | self.public)

    def snap_to_grid(self, lat: FloatArray, lon: FloatArray, min_cell_km: float = 0) -> tuple[FloatArray, FloatArray]:
        """Return the centre of the grid cell of each point (`lat`, `lon`), for cells at least `min_cell_km` wide.

        The grid's origin does not depend on the data.
        """
        cell_height = max(self.grid_km, min_cell_km) / KM_PER_DEGREE
        centre_lat = (np.floor(lat / cell_height) + 0.5) * cell_height
        cell_width = cell_height / np.cos(np.radians(centre_lat))
        centre_lon = (np.floor(lon / cell_width) + 0.5) * cell_width
        return centre_lat.round(5), centre_lon.round(5)

    @property
    def smallest_shared_count(self) -> int:
        """The first multiple of `ROUND_TO` that reaches `min_count`."""
        return math.ceil(self.min_count / ROUND_TO) * ROUND_TO

    def round_counts(self, counts: Values) -> Values:
        """Return `counts` rounded to `ROUND_TO`, with `SUPPRESSED` under `min_count`, zero included. NaN stays NaN.

        Use it only for counts that have no shared total. Counts of areas come from `get_shared_counts`.
        """
        array = np.asarray(counts, float)
        rounded = np.maximum(np.rint(array / ROUND_TO) * ROUND_TO, self.smallest_shared_count)
        return _wrap_like(counts, np.where(array < self.min_count, SUPPRESSED, rounded))

    def round_estimates(self, estimates: Values, rounding: Callable[[FloatArray], FloatArray] = np.rint) -> Values:
        """Return `estimates` like `round_counts`, but with at most `ESTIMATE_DIGITS` significant digits.

        Pass `np.floor` as `rounding` for a lower bound, and `np.ceil` for an upper bound.
        """
        array = np.asarray(estimates, float)
        steps = _compute_estimate_steps(array)
        rounded = np.maximum(rounding(array / steps) * steps, self.smallest_shared_count)
        return _wrap_like(estimates, np.where(rounding(array) < self.min_count, SUPPRESSED, rounded))

    def round_nowcast(
        self, estimates: Values, shared_counts: Values, rounding: Callable[[FloatArray], FloatArray] = np.rint
    ) -> Values:
        """Return `round_estimates` of the final values of `shared_counts`, which have the same shape.

        An estimate is NaN where its count is suppressed or unknown. It is the count itself where the two are within
        half a rounding step, so that a complete period has one figure.
        """
        array = np.asarray(estimates, float)
        counts = np.asarray(shared_counts, float)
        is_close = np.abs(array - counts) <= _compute_estimate_steps(array) / 2
        rounded = np.where(is_close, counts, self.round_estimates(array, rounding))
        return _wrap_like(estimates, np.where(counts > 0, rounded, np.nan))

    def format_count(self, count: float) -> str:
        """Return `count` as in `1,235`, as `under 5` if it is `SUPPRESSED`, or as a dash if it is NaN."""
        if count == SUPPRESSED:
            return f"under {self.min_count}"
        return "–" if math.isnan(count) else f"{count:,.0f}"


def _compute_estimate_steps(estimates: FloatArray) -> FloatArray:
    magnitudes = np.floor(np.log10(np.maximum(estimates, 1)))
    return np.asarray(np.maximum(10 ** (magnitudes + 1 - ESTIMATE_DIGITS), ROUND_TO))


def _wrap_like(template: Values, array: FloatArray) -> Values:
    """Return `array` with the type and labels of `template`."""
    if isinstance(template, pd.DataFrame):
        return cast(Values, pd.DataFrame(array, template.index, template.columns))
    if isinstance(template, pd.Series):
        return cast(Values, pd.Series(array, template.index, name=template.name))
    return cast(Values, np.asarray(array)[()])
