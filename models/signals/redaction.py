"""The scan's signals as a page may show them, and the result that viewers receive on a private dataset."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from epicarta.data.dataset import Dataset
from epicarta.models.disclosure import Disclosure, floor_to_class, get_shared_counts
from epicarta.models.signals.analysis import BaseFit, Fit, classify
from epicarta.models.signals.settings import Thresholds

# Moving `alpha` until a signal disappears would reveal its p-value.
LOCKED_THRESHOLDS = ("alpha",)
SHARED_RATIO_BREAKS = (1, 2, 5)  # the lower bounds of the classes of observed over expected cases
SHARED_RADIUS_BREAKS_KM = (0, *(0.25 * 2**exponent for exponent in range(15)))


@dataclass(frozen=True, eq=False)
class SharedFit(BaseFit):
    """The trend labels and the drawable signals, without a cluster's counts, dates, p-value or exact circle.

    `signals` has `place`, `signal`, the `members` that are areas, the circle as it is drawn (`lat`, `lon`,
    `radius_km`), and the lower bound of the class of `ratio`. An area has a `trend` only if its last shared count
    reaches the limit.
    """

    signals: pd.DataFrame


def select_signals(
    result: Fit | SharedFit, disclosure: Disclosure, thresholds: Thresholds | None = None
) -> pd.DataFrame:
    """Return the clusters of `result` that are significant at `thresholds` and drawable under `disclosure`.

    They are renumbered from 1, so that no gap reveals a withheld cluster. `ratio` is observed over expected cases.
    """
    if isinstance(result, SharedFit):
        return result.signals
    table = classify(result, thresholds)
    table = table[table["signal"] & disclosure.is_drawable(table["observed"].to_numpy())]
    ranks = pd.RangeIndex(1, len(table) + 1, name="rank")
    return table.assign(ratio=table["observed"] / table["expected"]).set_axis(ranks)


def redact_result(result: Fit, dataset: Dataset, thresholds: Thresholds) -> SharedFit:
    """Return the allow-listed fields of `result` at `thresholds`, under the disclosure rules of `dataset`."""
    disclosure = Disclosure.from_dataset(dataset)
    table = select_signals(result, disclosure, thresholds)
    lat, lon = disclosure.snap_to_grid(table["lat"].to_numpy(), table["lon"].to_numpy())
    signals = table[["place", "signal"]].assign(
        # The members of a cluster without areas are case coordinates, and their order is that of the exact counts.
        members=table["members"].map(
            lambda members: tuple(sorted(key for key in members if key in result.areas.index))
        ),
        lat=lat,
        lon=lon,
        radius_km=np.take(SHARED_RADIUS_BREAKS_KM, np.searchsorted(SHARED_RADIUS_BREAKS_KM[:-1], table["radius_km"])),
        ratio=floor_to_class(table["ratio"], SHARED_RATIO_BREAKS),
    )
    area_counts = get_shared_counts(dataset, result.as_of).cases.periods.areas
    is_shown = (area_counts[: pd.Timestamp(result.trend_end)].tail(1) > 0).any()
    return SharedFit(
        start=result.start,
        end=result.end,
        period_days=result.period_days,
        max_days=result.max_days,
        areas=result.areas[["trend"]].where(is_shown.reindex(result.areas.index, fill_value=False), axis="index"),
        signals=signals,
    )
