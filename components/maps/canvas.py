"""The interactive Leaflet map. assets/js/map.js loads its shapes once and restyles them in place."""

from collections.abc import Mapping

import dash_leaflet as dl
import dash_mantine_components as dmc
from dash import dcc, html
from dash.development.base_component import Component

from epicarta.components.ids import Id

TILE_HOST = "https://tile.openstreetmap.org"


def build_map_canvas(areas: Mapping[str, str], *overlays: Component) -> html.Div:
    """Return the map with its tools, legend and `overlays`. `areas` maps each searchable area's key to its name."""
    leaflet_map = dl.MapContainer(
        [
            dl.LayerGroup(id=Id.TILES),
            dl.ZoomControl(position="topright"),
            dl.ScaleControl(position="bottomright", imperial=False),
        ],
        id=Id.MAP,
        center=[0, 0],
        zoom=2,
        zoomSnap=0.25,
        maxZoom=16,
        preferCanvas=True,
        zoomControl=False,
        trackViewport=False,
    )
    area_search = dmc.Select(
        id=Id.SEARCH,
        data=[{"value": key, "label": name} for key, name in areas.items()],
        placeholder="Find an area",
        searchable=True,
        clearable=True,
        limit=12,
        nothingFoundMessage="No such area",
        size="xs",
        display=None if areas else "none",
        **{"aria-label": "Find an area"},
    )
    streets_switch = dmc.Switch(id=Id.STREETS, label="Streets", size="xs", checked=False)
    privacy_note = "Loads tiles from openstreetmap.org, which then sees what part of the world you look at."
    streets_chip = html.Div(streets_switch, className="chip", title=privacy_note)
    return html.Div(
        [
            leaflet_map,
            html.Div([area_search, streets_chip], className="map-tools"),
            html.Div(id=Id.LEGEND, className="map-legend"),
            *overlays,
            dcc.Store(id=Id.SHAPES),
        ],
        className="map",
    )


def build_street_tiles() -> dl.TileLayer:
    """Return the OpenStreetMap tile layer, with its attribution."""
    credit = '© <a href="https://www.openstreetmap.org/copyright">OpenStreetMap</a> contributors'
    return dl.TileLayer(url=TILE_HOST + "/{z}/{x}/{y}.png", attribution=credit, className="streets")
