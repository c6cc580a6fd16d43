"""A file drop zone. assets/js/upload.js streams the files to the server, bypassing Dash."""

from typing import Any

from dash import dcc, html


def build_drop_zone(store_id: str, url: str, limit_bytes: int, title: str, hint: str) -> html.Div:
    """Return a drop zone, labelled `title` and `hint`, that uploads files of up to `limit_bytes` to `url`.

    After the upload, the store `store_id` holds the file names.
    """
    attributes: dict[str, Any] = {"data-store": store_id, "data-url": url, "data-limit": limit_bytes}
    button = html.Button([html.Strong(title), html.Span(hint, className="help")], className="drop", **attributes)
    progress = html.Progress(id="upload-progress", hidden=True, max=1)
    message = html.P(id="upload-message", role="status")
    return html.Div([button, progress, message, dcc.Store(id=store_id)], className="upload")
