"""Sessions. The cookie is signed, and signing out leaves a marker file that every web process checks."""

import hashlib
import time
from datetime import timedelta
from pathlib import Path

import flask

from epicarta.data.storage.paths import get_data_directory
from epicarta.server.auth.accounts import Account, Role, read_accounts

USER_SESSION_LIFETIME = timedelta(hours=12)
SCREEN_SESSION_LIFETIME = timedelta(days=400)  # the longest that browsers keep a cookie
MARKER_SUFFIX = ".signed-out"
EXPIRED_MESSAGE = "Your session has ended. Sign in again."
REVOKED_SCREEN_MESSAGE = (
    "This display has stopped, because the screen’s link was revoked or replaced. Ask for a new link, and open it here."
)


def start_session(account: Account) -> None:
    """Make the response to the current request sign the browser in as `account`."""
    is_screen = account.role == Role.SCREEN
    lifetime = SCREEN_SESSION_LIFETIME if is_screen else USER_SESSION_LIFETIME
    expiry_time = time.time() + lifetime.total_seconds()
    # Renaming a session key would sign out every screen, whose cookie outlives an upgrade.
    flask.session.update(name=account.name, stamp=account.credential_fingerprint, until=expiry_time)
    flask.session.permanent = is_screen


def find_session_account() -> Account | None:
    """Return the account of the current request's session, or None if there is no session or it has ended."""
    session = flask.session
    account = read_accounts().get(session["name"]) if "name" in session else None
    if account is None or account.credential_fingerprint != session["stamp"]:
        return None
    has_ended = time.time() >= session["until"] or _get_marker_path().exists()
    return None if has_ended else account


def end_session() -> None:
    """End the session of the current request for every copy of its cookie, and delete the expired markers."""
    if "name" not in flask.session:
        return
    marker_path = _get_marker_path()
    flask.session.clear()
    marker_path.touch()
    for path in marker_path.parent.glob(f"[0-9]*{MARKER_SUFFIX}"):
        if int(path.name.partition("-")[0]) + 1 < time.time():
            path.unlink(missing_ok=True)


def describe_ended_session() -> str:
    """Return why the session in the current request's cookie is no longer valid. It is empty if that does not apply."""
    if "name" not in flask.session or find_session_account():
        return ""
    return REVOKED_SCREEN_MESSAGE if flask.session.permanent else EXPIRED_MESSAGE


def _get_marker_path() -> Path:
    """Return the path that marks the current session as ended. Its account and exact expiry time identify it."""
    session = flask.session
    digest = hashlib.sha256(repr((session["name"], session["until"])).encode()).hexdigest()[:32]
    return get_data_directory("accounts") / f"{int(session['until'])}-{digest}{MARKER_SUFFIX}"
