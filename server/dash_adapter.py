"""The uses of Dash's private API and internal names in app assembly and access control. Check them on each upgrade."""

from collections.abc import Callable
from typing import Any

import dash

ASSETS_ENDPOINT = "_dash_assets.static"
CALLBACK_ENDPOINT = "/_dash-update-component"
INDEX_ENDPOINTS = ("/", "/<path:path>")
BOOTSTRAP_ENDPOINTS = (
    "/_dash-component-suites/<string:package_name>/<path:fingerprinted_path>",
    "/_dash-layout",
    "/_dash-dependencies",
    "/_favicon.ico",
)
ASSET_VERSION_PARAMETER = "m"  # the query parameter in which Dash puts an asset's modification time


def set_react_version(version: str) -> None:
    """Make Dash serve this `version` of React."""
    dash._dash_renderer._set_react_version(version)


def find_callback(app: dash.Dash, output_id: str) -> Callable[..., Any] | None:
    """Return the server-side callback of `app` that a request for `output_id` runs, or None."""
    callback: Callable[..., Any] | None = app.callback_map.get(output_id, {}).get("callback")
    return callback


def is_builtin_callback(callback: Callable[..., Any]) -> bool:
    """Return whether Dash itself defines `callback`: the page router, or the cancellation of a background callback."""
    return callback.__module__ == "dash.dash"
