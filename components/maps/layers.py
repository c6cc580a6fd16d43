"""Colour scales, and the layer table that both map renderers draw: a value, colour, emphasis and label per feature."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from epicarta.components.formatting import format_number

HEAT_TOKENS = [f"heat-{index}" for index in range(6)]
DIVERGING_TOKENS = [f"miss-{index}" for index in range(5)]
MISSING_TOKEN = "none"


class Emphasis(IntEnum):
    """How prominently a feature is drawn. assets/js/map_styles.js uses the same values."""

    HIDDEN = 0
    FAINT = 1
    PLAIN = 2
    RINGED = 3
    DASHED = 4
    TRANSLUCENT = 5  # between FAINT and PLAIN


@dataclass(frozen=True)
class Scale:
    """A classification of numbers by `breaks`, or of category names if there are no breaks."""

    title: str
    colours: Sequence[str]  # the theme token of each class
    names: Sequence[str]  # the label of each class
    breaks: Sequence[float] = ()  # the inclusive lower bound of each class but the first

    @classmethod
    def from_breaks(cls, title: str, breaks: Sequence[float], colours: Sequence[str] = HEAT_TOKENS) -> Self:
        """Return the numeric scale `title`, whose classes are split at `breaks` and take `colours` in order."""
        labels = [format_number(value) for value in breaks]
        inner_names = [f"{low} to {high}" for low, high in pairwise(labels)]
        names = [f"under {labels[0]}", *inner_names, f"{labels[-1]} or more"]
        return cls(title, colours[: len(names)], names, breaks)

    @classmethod
    def from_classes(cls, title: str, lower_bounds: Sequence[float]) -> Self:
        """Return the numeric scale `title` of the classes with `lower_bounds`, spread over the whole heat ramp."""
        token_indices = np.linspace(0, len(HEAT_TOKENS) - 1, len(lower_bounds)).round().astype(int)
        return cls.from_breaks(title, lower_bounds[1:], [HEAT_TOKENS[index] for index in token_indices])

    @classmethod
    def from_categories(cls, title: str, colours: Mapping[str, str]) -> Self:
        """Return the categorical scale `title`. `colours` maps each category to its token."""
        return cls(title, list(colours.values()), list(colours))

    def assign_colours(self, values: pd.Series) -> np.ndarray:
        """Return the token of each of `values`, with `MISSING_TOKEN` for NaN and unknown categories."""
        if self.breaks:
            class_indices = np.searchsorted(self.breaks, values.to_numpy(), "right")
            class_indices[values.isna().to_numpy()] = -1
        else:
            class_indices = pd.Index(self.names).get_indexer(values)
        return np.asarray(np.array([*self.colours, MISSING_TOKEN], object)[class_indices])


def compute_breaks(values: pd.Series) -> list[float]:
    """Return rounded quantiles of the positive `values`, concentrated in the upper tail to separate hot spots."""
    quantiles = values[values > 0].quantile([0.25, 0.5, 0.75, 0.9, 0.97]).fillna(1)
    return sorted({float(f"{value:.2g}") for value in quantiles})


def compute_fixed_breaks(period_values: np.ndarray) -> list[float]:
    """Return breaks for all of `period_values` (periods, features), so that they stay fixed during playback.

    The last period has as much weight as all periods together.
    """
    last_period_copies = np.tile(period_values[-1], len(period_values))
    return compute_breaks(pd.Series(np.r_[period_values.ravel(), last_period_copies]))


def build_layer_table(values: pd.Series, scale: Scale, emphasis: np.ndarray, labels: Sequence[str]) -> pd.DataFrame:
    """Return the `value`, `colour` on `scale`, `emphasis` and tooltip `label` (from `labels`) of each feature.

    `values` is indexed by feature, in the order of the map's shapes, and has passed disclosure control.
    """
    index = values.index.rename("feature")
    # The object dtype saves a conversion when the table is serialized.
    colour = pd.Series(scale.assign_colours(values), index, object)
    label = pd.Series(labels, index, object)
    return pd.DataFrame({"value": values.array, "colour": colour, "emphasis": emphasis, "label": label}, index)
