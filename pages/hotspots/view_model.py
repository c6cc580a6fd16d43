"""The live controls of the hot-spot page, and the values that its builders have in common."""

from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from epicarta.components.maps.location_keys import build_location_keys, get_location_kind, resolve_location_key
from epicarta.models import hotspots, replay, signals
from epicarta.models.common.settings import Options
from epicarta.models.common.shapes import build_display_ellipses
from epicarta.models.disclosure import SUPPRESSED, Disclosure
from epicarta.models.hotspots import Rule, Status
from epicarta.pages.common.query import AREA_PREFIX
from epicarta.pages.common.view_model import BaseViewModel
from epicarta.pages.common.views import authorize_request
from epicarta.server.auth.access import is_analyst
from epicarta.server.fit_request import FitRequest
from epicarta.server.publishing.policy import list_published_entries

STATUS_TOKENS = {
    Status.HIGH_RISK: "urgent",
    Status.ACTIVE: "warm",
    Status.EMERGING: "violet",
    Status.SPENT: "cool",
    Status.NORMAL: "none",
}
SCAN_SETTING_UNITS = {"study_days": "days", "max_days": "days", "max_radius_km": "km"}
CLUSTER_KIND = "cluster"  # the prefix of an ellipse's location key
MAX_SELECTION_DISTANCE_SD = 2  # from a cluster's centre, for a location that was selected in another fit


class Layer(StrEnum):
    """The method whose result the map shows."""

    HOT_SPOTS = "hotspots"
    SCAN = "scan"
    TREND = "trend"


class Colouring(StrEnum):
    """The column of the cluster table that colours the hot-spot layer."""

    RISK_INDEX = "risk_index"
    STATUS = "status"
    INCIDENCE = "incidence"
    RATIO = "ratio"
    ACTIVITY = "activity"
    DENSITY = "density"


COLOURINGS_BY_RULE = {
    Rule.RECENT: [Colouring.RISK_INDEX, Colouring.STATUS, Colouring.INCIDENCE, Colouring.RATIO],
    Rule.PAPER: [Colouring.RISK_INDEX, Colouring.STATUS, Colouring.ACTIVITY, Colouring.DENSITY],
}


class Controls(Options):
    """The live controls other than thresholds. The scan's settings are among them, since they refit only the scan."""

    layer: Layer = Layer.HOT_SPOTS
    colour: Colouring | None = None  # None selects the first of `HotSpotsViewModel.colourings`
    study_days: int | None = None
    max_days: int | None = None
    max_radius_km: float | None = None

    def get_scan_settings(self) -> dict[str, float]:
        """Return the settings of the scan that are set and in range, by name."""
        return signals.Settings.parse_valid_fields(self.model_dump(include=set(SCAN_SETTING_UNITS), exclude_none=True))


_classify_cached = lru_cache(maxsize=32)(hotspots.classify)  # several callbacks run for each step of a slider


@dataclass(frozen=True)
class HotSpotsViewModel(BaseViewModel[hotspots.Fit | hotspots.SharedFit, hotspots.Thresholds, Controls]):
    """The classified clusters of one week, and the results of the scan and the replay."""

    @cached_property
    def week(self) -> date:
        """The selected one of `result.weeks`."""
        weeks = self.result.weeks
        return weeks[self.state.find_week_index([str(week) for week in weeks])]

    @property
    def is_latest_week(self) -> bool:
        """Whether `week` is the last one, as opposed to a retrospective view."""
        return self.week == self.result.weeks[-1]

    @property
    def period_noun(self) -> str:
        """`week`, `fortnight` or `month`."""
        return self.result.period.analysis_period.noun

    @property
    def colourings(self) -> list[Colouring]:
        """The colourings of the rule that `table` has the columns for. The first is the default."""
        return [colouring for colouring in COLOURINGS_BY_RULE[self.result.rule] if colouring in self.table]

    @property
    def colouring(self) -> Colouring:
        """The selected one of `colourings`."""
        selected = self.controls.colour
        return selected if selected is not None and selected in self.colourings else self.colourings[0]

    @cached_property
    def slider_values(self) -> dict[str, float]:
        """The current value of each threshold that has a slider, by name."""
        return self._resolve_slider_values(self.thresholds)

    @cached_property
    def slider_defaults(self) -> dict[str, float]:
        """The value of each slider when it is unset: that of the rule and preset, or for a viewer the published one."""
        unset_thresholds = self.thresholds.model_copy(update=dict.fromkeys(self.slider_values))
        if self.is_shared and not is_analyst():
            request = authorize_request(replace(self.request, thresholds=unset_thresholds))
            unset_thresholds = hotspots.Thresholds.parse_leniently(request.to_json())
        return self._resolve_slider_values(unset_thresholds)

    @cached_property
    def table(self) -> pd.DataFrame:
        """All clusters, classified for `week`."""
        return _classify_cached(self.result, self.thresholds, self.week)

    @cached_property
    def has_shape(self) -> np.ndarray:
        """The mask of the rows of `table` that are drawn in at least one week."""
        return _compute_drawable_mask(self.result, None, self.dataset.disclosure)

    @cached_property
    def is_visible(self) -> np.ndarray:
        """The mask of the rows of `table` that may be drawn, listed or selected in `week`."""
        return _compute_drawable_mask(self.result, self.week, self.dataset.disclosure)

    @cached_property
    def has_findings(self) -> np.ndarray:
        """The mask of the rows of `table` whose status is known and, in the shared view, not withheld."""
        return np.asarray(self.table["is_shown"] if self.is_shared else self.table["cases"].notna())

    @cached_property
    def visible_clusters(self) -> pd.DataFrame:
        """The rows of `table` for which `is_visible` holds."""
        return self.table[self.is_visible]

    @cached_property
    def ranked_clusters(self) -> pd.DataFrame:
        """The `visible_clusters` on the priority list, in its order."""
        return hotspots.where_to_act(self.visible_clusters)

    @property
    def ellipses(self) -> pd.DataFrame:
        """The drawn ellipse and the feature `key` of each cluster that `has_shape`. Only for a map of ellipses."""
        return _build_ellipses(self.result, self.dataset.disclosure)

    @cached_property
    def feature_keys(self) -> pd.Series:
        """The key on the map of each cluster that `has_shape`: that of its area, or of its location."""
        return self.result.clusters["area"] if self.result.is_area_level else self.ellipses["key"]

    @cached_property
    def names(self) -> pd.Series:
        """The display name of each cluster. An ellipse has the name of its ward until the replay is available."""
        if self.result.is_area_level:
            return hotspots.build_cluster_names(self.result)
        if self.replay_result:
            return self.replay_result.names.reindex(self.result.clusters.index, fill_value="")
        return self.result.clusters["ward"].replace("", "Unnamed site")

    @cached_property
    def selected_feature(self) -> str | None:
        """The key of the selected feature. A cluster's location resolves to the cluster that is there in this fit."""
        key = self.state.selected
        if key is None or self.result.is_area_level or get_location_kind(key) != CLUSTER_KIND:
            return key
        margin_km = self.dataset.disclosure.grid_km
        return resolve_location_key(key, self.ellipses.set_index("key"), MAX_SELECTION_DISTANCE_SD, margin_km)

    @cached_property
    def selected_row(self) -> pd.Series | None:
        """The row of `visible_clusters` that is `selected_feature`, if any."""
        selected_index = self.feature_keys.index[self.feature_keys == self.selected_feature]
        rows = self.visible_clusters[self.visible_clusters.index.isin(selected_index)]
        return None if rows.empty else rows.iloc[0]

    @property
    def selected_area(self) -> str | None:
        """The key of the selected area, or of the area that has most of the selected cluster's cases."""
        key = self.state.selected
        if key is None:
            return None
        if key.startswith(AREA_PREFIX):
            return key.removeprefix(AREA_PREFIX)
        row = self.selected_row
        return None if row is None or pd.isna(row["area"]) else str(row["area"])

    @cached_property
    def scan_settings(self) -> dict[str, float]:
        """The valid settings of the scan, by name. In the shared view, a viewer may use only published ones.

        Comparing the scans of adjacent windows or radii would reveal counts that are suppressed.
        """
        settings = self.controls.get_scan_settings()
        if not settings or not self.is_shared or is_analyst():
            return settings
        entries = list_published_entries(self.request.analysis, self.request.dataset)
        published_settings = [Controls.parse_leniently(entry.query).get_scan_settings() for entry in entries]
        return settings if settings in published_settings else {}

    @cached_property
    def scan_result(self) -> signals.Fit | signals.SharedFit | None:
        """The scan and the Gi* trends, or None until they are computed."""
        result: signals.Fit | signals.SharedFit | None = self.get_secondary_result(self.build_scan_request())
        return result

    @cached_property
    def replay_result(self) -> replay.Fit | replay.SharedFit | None:
        """The replay, or None until it is computed."""
        result: replay.Fit | replay.SharedFit | None = self.get_secondary_result(self.build_replay_request())
        return result

    def build_scan_request(self) -> FitRequest:
        """Return the request for `scan_result`."""
        settings = signals.Settings.parse({"as_of": self.request.settings.as_of, **self.scan_settings})
        return self.request.derive_request("signals", settings)

    def build_replay_request(self) -> FitRequest:
        """Return the request for `replay_result`."""
        return self.request.derive_request("replay", self.request.settings)

    def format_cases(self, case_count: float) -> str:
        """Return `case_count` as text, as "under 5" if it is suppressed, or as "no data" if it is NaN."""
        return "no data" if pd.isna(case_count) else self.dataset.disclosure.format_count(case_count)

    def format_recent_cases(self, estimated: float, reported: float) -> str:
        """Return the `reported` cases as text, after the `estimated` final count if that differs."""
        if SUPPRESSED in (estimated, reported):
            return self.format_cases(reported)
        return hotspots.format_recent_cases(estimated, reported) or self.format_cases(reported)

    def format_missing_reason(self, recent_cases: float) -> str:
        """Return why a cluster with `recent_cases` has no findings."""
        if recent_cases == SUPPRESSED:
            return f"{self.format_cases(recent_cases)} cases in the {self.result.recent_label}"
        return "no data"

    def _resolve_slider_values(self, thresholds: hotspots.Thresholds) -> dict[str, float]:
        if isinstance(self.result, hotspots.Fit):
            return self.result.resolve_thresholds(thresholds)._asdict()
        if self.result.rule is Rule.PAPER:  # all its thresholds are locked
            return {}
        values = hotspots.RecentThresholds()._asdict() | thresholds.model_dump(exclude_none=True)
        return {name: values[name] for name in hotspots.THRESHOLD_BREAKS}


def _compute_drawable_mask(result: hotspots.BaseFit, week: date | None, disclosure: Disclosure) -> np.ndarray:
    if result.is_area_level:
        return np.ones(len(result.clusters), bool)
    metrics = result.get_metrics(week)
    if isinstance(result, hotspots.Fit):
        return disclosure.is_drawable(metrics["cases"].to_numpy())
    return np.asarray(metrics["is_drawable"])


@lru_cache(maxsize=8)
def _build_ellipses(result: hotspots.BaseFit, disclosure: Disclosure) -> pd.DataFrame:
    ellipses = build_display_ellipses(result.clusters[_compute_drawable_mask(result, None, disclosure)], disclosure)
    return ellipses.assign(key=build_location_keys(CLUSTER_KIND, ellipses))
