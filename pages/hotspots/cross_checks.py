"""The signals of the scan, the Gi* trends, and their agreement with each hot-spot cluster."""

from functools import lru_cache
from itertools import compress, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from epicarta.components.formatting import format_number
from epicarta.components.maps.location_keys import build_location_keys, get_location_kind, resolve_location_key
from epicarta.models import hotspots, signals
from epicarta.models.common.shapes import build_display_ellipses
from epicarta.models.disclosure import Disclosure
from epicarta.models.hotspots import Status
from epicarta.models.signals import Trend
from epicarta.pages.common.period_labels import format_period_date
from epicarta.pages.hotspots.view_model import HotSpotsViewModel

LATEST_WEEK_ONLY_MESSAGE = "Cross-checks are for the latest date. Set “As of” for an earlier one."
METHOD_NAMES = ("Hot spot", "Scan", "Gi*")
DAYS_PER_YEAR = 365.25
CIRCLE_KIND = "scan"  # the prefix of a circle's location key


class TrendStyle(NamedTuple):
    """The colour `token` and the `description` of a Gi* trend, with the noun of the period as `{0}`."""

    token: str
    description: str


TREND_STYLES = {
    Trend.NEW: TrendStyle("urgent", "hot in the last {0}, for the first time"),
    Trend.CONSECUTIVE: TrendStyle("warm", "hot for the last few {0}s, and not before"),
    Trend.INTENSIFYING: TrendStyle("heat-5", "nearly always hot, and getting hotter"),
    Trend.PERSISTENT: TrendStyle("violet", "nearly always hot, with no trend"),
    Trend.DIMINISHING: TrendStyle("cool", "nearly always hot, but cooling"),
    Trend.SPORADIC: TrendStyle("heat-0", "hot on and off"),
    Trend.OSCILLATING: TrendStyle("accent", "hot now, after being cold"),
    Trend.HISTORICAL: TrendStyle("muted", "nearly always hot, but not in the last {0}"),
}


class CrossChecks(NamedTuple):
    """A scan `result`, prepared for display beside one hot-spot fit."""

    result: signals.Fit | signals.SharedFit
    scan_signals: pd.DataFrame  # indexed by rank from 1: `signals.select_signals`, with `name` and `description`
    circles: pd.DataFrame  # indexed by rank: the drawn ellipse and the feature `key` of each signal
    matches: pd.DataFrame  # indexed by hot-spot cluster: `signals.cross_check_clusters`


def get_latest_cross_checks(view_model: HotSpotsViewModel) -> CrossChecks | None:
    """Return the cross-checks of the last week of `view_model`, or None until they are computed."""
    if view_model.scan_result is None:
        return None
    return _build_cross_checks(view_model.result, view_model.scan_result, view_model.dataset.disclosure)


def get_cross_checks(view_model: HotSpotsViewModel) -> CrossChecks | None:
    """Return the cross-checks of the selected week of `view_model`, or None. Only the last week has any."""
    return get_latest_cross_checks(view_model) if view_model.is_latest_week else None


def build_agreement_table(view_model: HotSpotsViewModel) -> pd.DataFrame:
    """Return the methods that flag each cluster of `view_model` (`agree`) and its Gi* `trend`, or else None."""
    statuses = view_model.table["status"]
    cross_checks = get_cross_checks(view_model)
    if cross_checks is None:
        return pd.DataFrame({"agree": None, "trend": None}, statuses.index)
    matches = cross_checks.matches
    method_flags = [statuses != Status.NORMAL, matches["scan_rank"].notna(), matches["is_gi_hot"]]
    labels = [", ".join(compress(METHOD_NAMES, flags)) for flags in product((False, True), repeat=len(METHOD_NAMES))]
    label_lookup = np.array(labels, object).reshape(2, 2, 2)  # one axis per method
    agreement = label_lookup[tuple(flags.to_numpy(int) for flags in method_flags)]
    return pd.DataFrame({"agree": agreement, "trend": matches["trend"]}, statuses.index)


def find_selected_circle(view_model: HotSpotsViewModel) -> str | None:
    """Return the key of the circle that is at the location of the one that `view_model` selects, if any."""
    key = view_model.state.selected
    if key is None or get_location_kind(key) != CIRCLE_KIND:
        return None
    cross_checks = get_cross_checks(view_model)
    if cross_checks is None:
        return None
    return resolve_location_key(key, cross_checks.circles.set_index("key"), 1, view_model.dataset.disclosure.grid_km)


def format_trend(trend: Trend, period_noun: str) -> str:
    """Return the name and the description of `trend`, for periods called `period_noun`."""
    return f"{trend.capitalize()}: {TREND_STYLES[trend].description.format(period_noun)}"


def format_recurrence_interval(days: float) -> str:
    """Return the recurrence interval `days`, in years if it is two years or longer."""
    if days >= 1000 * DAYS_PER_YEAR:
        return "over 1,000 years"
    return f"{days:,.0f} days" if days < 730 else f"{days / DAYS_PER_YEAR:,.0f} years"


@lru_cache(maxsize=8)
def _build_cross_checks(
    result: hotspots.BaseFit, scan_result: signals.Fit | signals.SharedFit, disclosure: Disclosure
) -> CrossChecks:
    scan_signals = signals.select_signals(scan_result, disclosure)
    names = [f"Scan {rank}: {area}" if area else f"Scan {rank}" for rank, area in scan_signals["place"].items()]
    descriptions = names
    if isinstance(scan_result, signals.Fit):
        descriptions = [
            f"{name}\n{row.observed:,} cases since {format_period_date(row.start, scan_result.period)}, "
            f"{format_number(row.expected)} expected"
            for name, row in zip(names, scan_signals.itertuples(), strict=True)
        ]
    scan_signals = scan_signals.assign(
        name=pd.Series(names, scan_signals.index, "str"), description=pd.Series(descriptions, scan_signals.index, "str")
    )
    matches = signals.cross_check_clusters(result.clusters, scan_signals, scan_result.areas)
    circles = build_display_ellipses(signals.build_circle_shapes(scan_signals), disclosure)
    return CrossChecks(
        scan_result, scan_signals, circles.assign(key=build_location_keys(CIRCLE_KIND, circles)), matches
    )
