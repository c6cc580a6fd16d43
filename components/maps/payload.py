"""Everything that changes with a live control, as one message that assets/js/live_controls.js renders."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from epicarta.components.controls import build_histogram_id
from epicarta.components.ids import Id
from epicarta.components.maps.layers import MISSING_TOKEN, Emphasis
from epicarta.components.maps.shapes import Bounds
from epicarta.components.theme import format_css_colour

MAX_PIN_COUNT = 5
ARC_COLUMNS = ["source", "target", "width", "bend", "colour", "label"]


class RankingItem(NamedTuple):
    """One row of the ranked list beside a map."""

    feature: str  # the key that a click selects
    name: str
    note: str
    figure: str  # the formatted value
    token: str  # the colour of the row's marker
    figure_note: str = ""  # small text under `figure`, such as the count behind a rate
    evidence: Sequence[str] = ()  # short phrases under `note`


@dataclass(frozen=True)
class NetworkLayer:
    """The nodes and arcs of a map whose shapes have `has_arcs`. Later rows are drawn on top."""

    nodes: pd.DataFrame  # `lat`, `lon` and `radius`, indexed by position in `MapShapes.keys`
    arcs: pd.DataFrame  # ARC_COLUMNS, where `source` and `target` are node indices
    frame: Bounds | None = None  # the extent of a non-geographic layout, which hides the base map
    focus: int | None = None  # when this node index changes, the map zooms to the arcs

    def to_json(self) -> dict[str, Any]:
        """Return the members that a network adds to a serialized layer, with rounded numbers."""
        nodes = self.nodes[["lat", "lon", "radius"]].round({"lat": 5, "lon": 5, "radius": 1})
        return {
            "nodes": nodes.to_records().tolist(),
            "arcs": self.arcs[ARC_COLUMNS].round(2).to_numpy(object).tolist(),
            "frame": self.frame,
            "focus": self.focus,
        }


@dataclass(frozen=True)
class MapPayload:
    """A map's layer table and the text around it, for one view state."""

    layer: pd.DataFrame  # from `build_layer_table`
    headline: str
    date_label: str
    figures: Mapping[str, str]  # the formatted summary figures, by key
    ranking: Sequence[RankingItem]
    histograms: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # CSS variables, by slider name
    caveats: Sequence[str] = ()
    network: NetworkLayer | None = None
    has_finding: bool = True  # False where the headline only says why there is no result
    figure_notes: Mapping[str, str] = field(default_factory=dict)  # by the key of each figure that `has_note`
    ranking_explanation: str = ""  # replaces that of the page, if it depends on the result
    detail: str = ""  # follows the headline on the home page and in the briefing
    key_aliases: Mapping[str, str | None] = field(default_factory=dict)  # the feature at a selected location, if any

    @property
    def pins(self) -> list[str]:
        """The keys of the top-ranked features, which are numbered on the map."""
        return [item.feature for item in self.ranking[:MAX_PIN_COUNT]]

    def to_json(self) -> dict[str, Any]:
        """Return the message for the browser. Its `text` and `styles` are keyed by DOM id."""
        layer = serialize_layer(self.layer, self.pins) | {"aliases": self.key_aliases}
        if self.network is not None:
            layer |= self.network.to_json()
        figure_texts = {f"figure-{key}": text for key, text in self.figures.items()}
        figure_texts |= {f"figure-note-{key}": text for key, text in self.figure_notes.items()}
        return {
            "layer": layer,
            "text": {Id.HEADLINE: self.headline, Id.DATE_LABEL: self.date_label, **figure_texts},
            "styles": {build_histogram_id(name): style for name, style in self.histograms.items()},
            "ranking": [item._asdict() | {"colour": format_css_colour(item.token)} for item in self.ranking],
            "ranking_explanation": self.ranking_explanation,
            "caveats": self.caveats,
        }


def serialize_layer(layer: pd.DataFrame, pins: Sequence[str] = ()) -> dict[str, Any]:
    """Return the table `layer` and the keys `pins` for assets/js/map.js. Hidden features have no colour or label."""
    is_visible = layer["emphasis"].to_numpy() > Emphasis.HIDDEN
    return {
        "colour": np.where(is_visible, layer["colour"].to_numpy(object), MISSING_TOKEN).tolist(),
        "emphasis": layer["emphasis"].tolist(),
        "label": np.where(is_visible, layer["label"].to_numpy(object), "").tolist(),
        "pins": list(pins),
    }
