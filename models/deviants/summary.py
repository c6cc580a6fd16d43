"""Lists and sentences from the table of `classify`, for a full or a shared fit."""

from math import isnan

import numpy as np
import pandas as pd

from epicarta.data.errors import InputError, format_list
from epicarta.models.common.phrases import format_exclusion_caveats, join_names
from epicarta.models.deviants.analysis import BaseFit, Fit, Status
from epicarta.models.deviants.peers import INDEX_COLUMNS
from epicarta.models.deviants.settings import Measure

MIN_DISPLAYED_CHANGE = 0.005  # a smaller change would be formatted as 0%


def sort_areas(table: pd.DataFrame) -> pd.DataFrame:
    """Return `table` sorted by status, and then from the lowest score. A shared table has `order` instead."""
    return table.sort_values(["status", "score"] if "score" in table else ["status", "order", "change", "name"])


def named(table: pd.DataFrame) -> pd.DataFrame:
    """Return the deviants of `table` and then its candidates, each from the lowest score."""
    return sort_areas(table[table["status"].isin([Status.DEVIANT, Status.CANDIDATE])])


def learn_from(table: pd.DataFrame, area: str, max_count: int = 5) -> pd.DataFrame:
    """Return up to `max_count` improved peers in `table` that outperformed both their prediction and `area`.

    They are sorted by `distance` in the two indices. An excluded area has peers too, unless it lacks covariates.
    A shared table compares them with `area` by their change alone. Raise `InputError` if `table` has no key `area`.
    """
    if area not in table.index:
        raise InputError(f"There is no area with the key '{area}'.")
    row = table.loc[area]
    is_peer = table["peer_group"].isin([row["peer_group"]])
    # A comparison with NaN is false, so a figure that `area` lacks removes no peer.
    is_no_better = table["change"] >= row["change"]
    if "residual" in table:
        is_no_better |= table["residual"] >= row["residual"]
    is_ahead = find_areas_ahead(table) if "residual" in table else table["is_ahead"]
    better_peers = table[is_peer & is_ahead & ~is_no_better]
    distances = np.hypot(*(better_peers[column] - row[column] for column in INDEX_COLUMNS))
    return better_peers.assign(distance=distances).nsmallest(max_count, "distance")


def find_areas_ahead(table: pd.DataFrame) -> pd.Series:
    """Return whether each area of `table`, from a full fit, improved and has a negative residual."""
    return table["improved"] & (table["residual"] < 0)


def describe_area(row: pd.Series) -> str:
    """Return `format_changes` for one `row` of the table of `classify`."""
    return format_changes(row["change"], row["peers_change"], row["reason"])


def format_changes(change: float, peers_change: float, exclusion_reason: str = "") -> str:
    """Return a clause such as "cases fell 70% where similar areas fell 25%" for `change` and `peers_change`.

    A non-empty `exclusion_reason` is reported instead. `change` is NaN where a count is suppressed.
    """
    if exclusion_reason:
        return f"left out: {exclusion_reason}"
    if isnan(change) or isnan(peers_change):
        return "too few cases to show"
    return f"cases {_format_change(change)} where similar areas {_format_change(peers_change)}"


def _format_change(change: float) -> str:
    if abs(change) < MIN_DISPLAYED_CHANGE:
        return "held steady"
    verb = "fell" if change < 0 else "rose"
    return f"{verb} {abs(change):,.0%}"


def headline(result: BaseFit, table: pd.DataFrame) -> str:
    """Return a sentence that names the deviants in `table`, the classified `result`, or states why it has none."""
    deviant_rows = sort_areas(table[table["status"] == Status.DEVIANT])
    names = deviant_rows["name"].tolist()
    if len(names) == 1:
        return f"{names[0]} did better than places like it: {describe_area(deviant_rows.iloc[0])}."
    if names:
        return f"{join_names(names)} did better than places like them."
    if not isinstance(result, Fit):
        return "None stands out among the areas with enough cases to show."
    if result.ranking.has_significant_area:
        return "None stands out: no area stays reliably ahead of places like it."
    return "None stands out: no area beat places like it by more than chance would."


def format_caveats(result: BaseFit) -> list[str]:
    """Return the limits of `result`: those of the method, its excluded areas, and its dropped or imputed covariates."""
    peers = result.peers
    caveats = ["This shows where reported cases did better. It does not show why: less testing looks the same."]
    if result.ranking.measure is Measure.INHIBITION:
        caveats.append("The inhibition coefficient rewards a spike, so the cases of a candidate may have risen.")
    caveats += format_exclusion_caveats(result.ranking.areas["reason"])
    if peers.dropped_covariates:
        caveats.append(f"Covariates left out as constant or mostly missing: {format_list(peers.dropped_covariates)}.")
    if peers.imputed_area_count:
        caveats.append(f"Areas in which a missing covariate took the median: {peers.imputed_area_count:,}.")
    return caveats
