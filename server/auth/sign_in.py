"""The routes that sign a user in and out, and the token link of a wall screen."""

import logging
from urllib.parse import urlencode

import flask
import limits
from dash import get_asset_url, get_relative_path
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter
from werkzeug import Response

from epicarta.components import theme
from epicarta.components.shell import WALL_PATH
from epicarta.data.storage.records import RecordError
from epicarta.server.auth import sessions
from epicarta.server.auth.access import SIGN_IN_PATH, allow_role
from epicarta.server.auth.accounts import (
    MAX_NAME_LENGTH,
    Account,
    Role,
    authenticate_password,
    authenticate_token,
    list_account_names,
)
from epicarta.server.hosting import SiteConfig

SIGN_OUT_PATH = "/sign-out"
ATTEMPT_LIMIT_PER_NAME = limits.parse("5 per 15 minutes")
FAILURE_LIMIT_PER_ADDRESS = limits.parse("50 per 15 minutes")
NO_ACCOUNTS_MESSAGE = (
    "Sign-in is needed from here, and there is no account yet. Make one with: epicarta account add NAME"
)
FORM_TEMPLATE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Sign in · Epicarta</title><link rel="icon" href="{{ get_asset_url('icon.svg') }}">
<style>{{ theme_css | safe }}</style><link rel="stylesheet" href="{{ get_asset_url('css/shell.css') }}"></head>
<body><main class="card sign-in"><h1 class="brand">Epicarta</h1>
{% if message %}<p role="alert">{{ message }}</p>{% endif %}
<form method="post" action="{{ action }}"><input type="hidden" name="next" value="{{ request.values.next }}">
<label>Name <input name="name" value="{{ request.form.name }}" autocomplete="username" required autofocus></label>
<label>Password <input name="password" type="password" autocomplete="current-password" required></label>
<button>Sign in</button></form></main></body></html>"""

routes = flask.Blueprint("sign_in", __name__)
_limiter = MovingWindowRateLimiter(MemoryStorage())
_logger = logging.getLogger(__name__)


@routes.get(SIGN_IN_PATH)
@allow_role(Role.ANONYMOUS)
def show_form() -> Response:
    """Return the sign-in form, with the reason why it is needed if the browser had a session."""
    message = sessions.describe_ended_session()
    if not (message or list_account_names()):
        message = NO_ACCOUNTS_MESSAGE
    return _render_form(message)


@routes.post(SIGN_IN_PATH)
@allow_role(Role.ANONYMOUS)
def sign_in_user() -> Response:
    """Check the posted name and password. Return a redirect to `next`, or the form with status 401 or 429."""
    form = flask.request.form
    name = form["name"].strip().casefold()[:MAX_NAME_LENGTH]
    address = _get_client_address()
    if not (_limiter.test(FAILURE_LIMIT_PER_ADDRESS, address) and _limiter.hit(ATTEMPT_LIMIT_PER_NAME, name)):
        return _render_form("There have been too many attempts. Try again in 15 minutes.", 429)
    try:
        account = authenticate_password(name, form["password"])
    except RecordError as error:
        return _render_form(str(error), 401)
    if account is None:
        _limiter.hit(FAILURE_LIMIT_PER_ADDRESS, address)
        _logger.warning("A sign-in from %s failed", address)
        return _render_form("The name or the password is wrong.", 401)
    _limiter.clear(ATTEMPT_LIMIT_PER_NAME, name)
    sessions.end_session()  # a later sign-out could not end the session that this one replaces
    return _sign_in_account(account, _sanitize_redirect_path(form.get("next", "")))


@routes.get("/screen/<token>")
@allow_role(Role.ANONYMOUS)
def sign_in_screen(token: str) -> Response:
    """Check the screen's `token`. Return a redirect to the wall with the same query, or the form with status 401."""
    account = authenticate_token(token)
    if account is None:
        return _render_form("This screen’s link is revoked or mistyped. Ask for a new one.", 401)
    return _sign_in_account(account, f"{WALL_PATH}?{urlencode(flask.request.args)}")


@routes.post(SIGN_OUT_PATH)
@allow_role(Role.ANONYMOUS)
def sign_out_user() -> Response:
    """End the session, and return a redirect to the sign-in form."""
    sessions.end_session()
    return flask.redirect(get_relative_path(SIGN_IN_PATH), 303)


def _get_client_address() -> str:
    request = flask.request
    if SiteConfig.from_environment().is_proxy(request.remote_addr):
        return request.access_route[-1]
    return str(request.remote_addr)


def _sanitize_redirect_path(target: str) -> str:
    """Return `target` as a path on this site. Browsers read a backslash as a slash, and ignore control characters."""
    printable_target = "".join(filter(str.isprintable, target))
    return "/" + printable_target.lstrip("/\\")


def _sign_in_account(account: Account, redirect_path: str) -> Response:
    sessions.start_session(account)
    _logger.info("%s signed in", account.name)
    return flask.redirect(get_relative_path(redirect_path), 303)


def _render_form(message: str, status_code: int = 200) -> Response:
    html = flask.render_template_string(
        FORM_TEMPLATE,
        message=message,
        get_asset_url=get_asset_url,
        theme_css=theme.build_stylesheet(),
        action=get_relative_path(SIGN_IN_PATH),
    )
    return flask.Response(html, status_code)
