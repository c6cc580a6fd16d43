"""The peer of drag.py: a Dash callback that returns a new Plotly choropleth, served by the same WSGI server."""

import json
import sys

import plotly.graph_objects as go
import waitress
from dash import Dash, Input, Output, dcc, html

from epicarta.data.load import load_dataset


def create_peer_app(dataset):
    """Return an app in which a slider recolours the areas of `dataset`."""
    areas = dataset.areas.dropna(subset=["population", "geometry"])
    rates = dataset.cases.counts().sum()[areas.index] / areas["population"] * 100_000
    geojson = json.loads(areas.geometry.set_precision(1e-4).orient_polygons(exterior_cw=True).to_json())

    app = Dash()
    graph = dcc.Graph(id="map", style={"height": 810}, config={"topojsonURL": "/outlines/"})
    app.layout = html.Div([dcc.Slider(0, 20_000, 100, value=10_000, marks=None, id="threshold"), graph])
    # Plotly fetches a base map from its own host even when none is drawn. An empty one keeps it offline.
    app.server.get("/outlines/<name>")(lambda name: {"type": "Topology", "objects": {}, "arcs": []})

    @app.callback(Output("map", "figure"), Input("threshold", "value"))
    def build_choropleth(threshold):
        trace = go.Choropleth(geojson=geojson, locations=areas.index, z=rates.where(rates > threshold, 0))
        return go.Figure(trace, {"geo": {"visible": False, "projection_type": "albers usa"}})

    return app


if __name__ == "__main__":
    server = waitress.create_server(create_peer_app(load_dataset(sys.argv[1])).server, host="127.0.0.1", port=0)
    print(f"http://127.0.0.1:{server.effective_port}", flush=True)
    server.run()
