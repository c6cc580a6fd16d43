"""Access control. Every route, callback and page is for analysts, unless `allow_role` opens it to a lower role."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import urlencode, urlsplit

import dash
import flask
from werkzeug import Response

from epicarta.server import dash_adapter
from epicarta.server.auth.accounts import Account, Role, list_account_names, read_accounts
from epicarta.server.auth.sessions import find_session_account
from epicarta.server.dash_adapter import CALLBACK_ENDPOINT as CALLBACK_ENDPOINT
from epicarta.server.hosting import SiteConfig, is_loopback

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])

SIGN_IN_PATH = "/sign-in"
# On these endpoints an anonymous user is redirected to the sign-in form. The others respond with status 401.
PAGE_ENDPOINTS = (*dash_adapter.INDEX_ENDPOINTS, "wall.render_wall")
# Dash's routes serve code and empty layouts. Data come only from callbacks, which are authorized individually.
DASH_ENDPOINT_ROLES = {
    "/healthz": Role.ANONYMOUS,
    dash_adapter.ASSETS_ENDPOINT: Role.ANONYMOUS,
    CALLBACK_ENDPOINT: Role.SCREEN,
    **dict.fromkeys(dash_adapter.INDEX_ENDPOINTS, Role.SCREEN),
    **dict.fromkeys(dash_adapter.BOOTSTRAP_ENDPOINTS, Role.SCREEN),
}
PROXY_HEADER_PREFIXES = ("forwarded", "x-forwarded-", "x-real-ip", "via")
ANONYMOUS_USER = Account("", Role.ANONYMOUS)
LOCAL_USER = Account("", Role.ANALYST)


def allow_role(minimum_role: Role) -> Callable[[FunctionT], FunctionT]:
    """Return a decorator that opens a route, a callback or a page layout to `minimum_role` and above."""

    def set_minimum_role(function: FunctionT) -> FunctionT:
        vars(function)["minimum_role"] = minimum_role
        return function

    return set_minimum_role


def get_minimum_role(function: Callable[..., Any], default: Role = Role.ANALYST) -> Role:
    """Return the role that `allow_role` set on `function` or on a function that it wraps, or else `default`."""
    decorated_function = inspect.unwrap(function, stop=lambda wrapper: hasattr(wrapper, "minimum_role"))
    return getattr(decorated_function, "minimum_role", default)


def get_current_user() -> Account:
    """Return the user of the current request. Outside a request, as in a command, that is `LOCAL_USER`."""
    if not flask.has_request_context():
        return LOCAL_USER
    user: Account = flask.g.get("user", ANONYMOUS_USER)
    return user


def is_analyst() -> bool:
    """Return whether the current user is an analyst."""
    return get_current_user().is_analyst


def read_json_body() -> dict[str, Any]:
    """Return the JSON object in the request body. Abort with status 400 if it is compressed or not an object."""
    body = flask.request.get_json()
    if flask.request.content_encoding or not isinstance(body, dict):
        flask.abort(400)
    return body


def enable_local_user(server: flask.Flask) -> None:
    """Make `server` treat direct requests from this machine as `LOCAL_USER` while no account exists."""
    server.config["IS_LOCAL_USER_ENABLED"] = True


def register_access_control(app: dash.Dash, site: SiteConfig) -> None:
    """Authenticate and authorize every request to `app`, trusting the proxy that `site` names."""

    def authorize_request() -> Response | None:
        request = flask.request
        if request.endpoint is None:  # routing failed, so Flask responds with an error
            return None
        if request.method not in ("GET", "HEAD") and _is_cross_site_request(site):
            flask.abort(403, "This request came from another site.")
        flask.g.user = _authenticate_request(site)
        if flask.g.user.role == Role.ANONYMOUS and request.endpoint in PAGE_ENDPOINTS:
            query = urlencode({"next": request.full_path})
            return flask.redirect(f"{app.get_relative_path(SIGN_IN_PATH)}?{query}")
        view_role = get_minimum_role(app.server.view_functions[request.endpoint])
        _require_role(DASH_ENDPOINT_ROLES.get(request.endpoint, view_role))
        if request.endpoint == CALLBACK_ENDPOINT and request.method == "POST":
            _authorize_callback(app)
        return None

    app.server.before_request(authorize_request)


def _require_role(minimum_role: Role) -> None:
    role = get_current_user().role
    if role < minimum_role:
        flask.abort(401 if role == Role.ANONYMOUS else 403)


def _authorize_callback(app: dash.Dash) -> None:
    """Check the role of the requested callback. Flask caches the parsed body, so Dash runs that same callback."""
    callback = dash_adapter.find_callback(app, str(read_json_body().get("output")))
    if callback is None:
        flask.abort(404)
    # Dash's router calls page layouts, which check their role, and its cancellation requires a signed job handle.
    default_role = Role.SCREEN if dash_adapter.is_builtin_callback(callback) else Role.ANALYST
    _require_role(get_minimum_role(callback, default_role))


def _authenticate_request(site: SiteConfig) -> Account:
    """Identify the user by the proxy's header, else by the session cookie, else as the local user."""
    request = flask.request
    if site.user_header and site.is_proxy(request.remote_addr):
        user_name = request.headers.get(site.user_header)
        if user_name:
            account = read_accounts().get(user_name.casefold())
            return Account(user_name, account.role if account else Role.VIEWER)
    if account := find_session_account():
        return account
    if (
        flask.current_app.config.get("IS_LOCAL_USER_ENABLED")
        and not list_account_names()
        and _is_direct_local_request()
    ):
        return LOCAL_USER
    return ANONYMOUS_USER


def _is_direct_local_request() -> bool:
    """Return whether the request comes from this machine and not through a proxy.

    A proxy that adds no header is detected by its use of HTTP/1.0, or by the foreign Origin that it forwards.
    """
    request = flask.request
    return (
        is_loopback(request.remote_addr)
        and not any(name.lower().startswith(PROXY_HEADER_PREFIXES) for name, _ in request.headers)
        and request.environ["SERVER_PROTOCOL"] != "HTTP/1.0"
        and (not request.origin or urlsplit(request.origin).netloc == request.host)
    )


def _is_cross_site_request(site: SiteConfig) -> bool:
    """Check Sec-Fetch-Site, or else Origin. The browser sets both headers, and a page cannot override them."""
    request = flask.request
    fetch_site = request.headers.get("Sec-Fetch-Site")
    if fetch_site:
        return fetch_site not in ("same-origin", "none")
    if not request.origin:
        return False
    return urlsplit(request.origin).netloc not in (request.host, site.url.netloc or None)
