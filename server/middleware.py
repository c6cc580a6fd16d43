"""Flask configuration and the hooks that apply to every request."""

import logging
import mimetypes
import threading
from typing import NoReturn

import dash
import flask
from flask_compress import Compress
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from epicarta.components.maps.canvas import TILE_HOST
from epicarta.data.storage.records import RecordError
from epicarta.server import dash_adapter
from epicarta.server.auth import access, sessions
from epicarta.server.auth.accounts import get_signing_key
from epicarta.server.hosting import SiteConfig

LOCAL_HOSTS = ("localhost", "127.0.0.1", "[::1]")
MAX_REQUEST_BYTES = 2**24
ONE_YEAR_SECONDS = 365 * 24 * 3600
SERIALIZATION_TIMEOUT_SECONDS = 1
MIME_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
SECURITY_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "strict-origin",  # the tile server requires an origin, and must not receive the path or query
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(), geolocation=(), microphone=()",
}


def register_middleware(app: dash.Dash, site: SiteConfig) -> None:
    """Configure the Flask server of `app` for `site`, with compression, access control and response headers."""
    server = app.server
    register_mime_types()
    _configure_flask(server, site)
    Compress(server)
    access.register_access_control(app, site)
    _serialize_viewer_requests(server)
    server.register_error_handler(RecordError, _build_record_error_response)
    server.after_request(lambda response: _add_response_headers(response, app, site))
    if site.url.path:  # the proxy may forward the path prefix or strip it
        server.wsgi_app = DispatcherMiddleware(server.wsgi_app, {site.url.path: server.wsgi_app})


def register_mime_types() -> None:
    """Override the system's MIME types for the assets.

    The Windows registry can map `.js` to text/plain, which a browser does not execute under `nosniff`.
    """
    for extension, mime_type in MIME_TYPES.items():
        mimetypes.add_type(mime_type, extension)


def restrict_to_local_hosts(server: flask.Flask, host: str | None) -> None:
    """Make `server` reject any Host header but `host` and the loopback names, which prevents DNS rebinding."""
    server.config["TRUSTED_HOSTS"] = [*LOCAL_HOSTS, host]


def handle_callback_error(error: Exception) -> NoReturn:
    """Log `error` without its message, which Dash would print, and respond with status 500."""
    logging.getLogger("epicarta").error("A callback failed", exc_info=error)
    flask.abort(500)


def _build_record_error_response(error: RecordError) -> flask.Response:
    return flask.Response(str(error), 503, mimetype="text/plain")


def _configure_flask(server: flask.Flask, site: SiteConfig) -> None:
    server.config.update(
        MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES,
        COMPRESS_ALGORITHM=["zstd", "gzip"],
        COMPRESS_LEVEL=2,
        SECRET_KEY=get_signing_key(),
        SESSION_COOKIE_NAME="epicarta",
        SESSION_COOKIE_PATH=site.url.path or "/",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=site.is_https,
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=sessions.SCREEN_SESSION_LIFETIME,
        TRUSTED_HOSTS=[*LOCAL_HOSTS, site.url.netloc] if site.url.netloc else None,
    )


def _serialize_viewer_requests(server: flask.Flask) -> None:
    """Handle non-analysts' JSON requests one at a time, because concurrent requests contend for the GIL.

    A request proceeds without the lock after `SERIALIZATION_TIMEOUT_SECONDS`, so a slow one cannot block the others.
    """
    request_lock = threading.Lock()

    def acquire_lock() -> None:
        if flask.request.is_json and not access.is_analyst():
            flask.g.has_request_lock = request_lock.acquire(timeout=SERIALIZATION_TIMEOUT_SECONDS)

    def release_lock(_error: BaseException | None) -> None:
        if flask.g.pop("has_request_lock", False):
            request_lock.release()

    server.before_request(acquire_lock)
    server.teardown_request(release_lock)


def _add_response_headers(response: flask.Response, app: dash.Dash, site: SiteConfig) -> flask.Response:
    request = flask.request
    if response.mimetype == "text/html":
        response.headers["Content-Security-Policy"] = _build_content_security_policy(app)
    if site.is_https:
        response.headers["Strict-Transport-Security"] = f"max-age={ONE_YEAR_SECONDS}"
    if response.mimetype in ("text/html", "application/json"):
        response.headers.setdefault("Cache-Control", "no-store")
    if request.endpoint == dash_adapter.ASSETS_ENDPOINT and dash_adapter.ASSET_VERSION_PARAMETER in request.args:
        response.headers["Cache-Control"] = f"max-age={ONE_YEAR_SECONDS}"
    response.headers.update(SECURITY_HEADERS)
    return response


def _build_content_security_policy(app: dash.Dash) -> str:
    directives = [
        "default-src 'self'",
        f"script-src 'self' {' '.join(app.csp_hashes())}",
        "style-src 'self' 'unsafe-inline'",
        f"img-src 'self' data: blob: {TILE_HOST}",
        "font-src 'self' data:",
        "frame-ancestors 'self'",
        "form-action 'self'",
        "base-uri 'none'",
    ]
    return "; ".join(directives)
