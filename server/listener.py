"""The built-in HTTP server."""

from collections.abc import Callable
from typing import NamedTuple

import flask
import waitress
from waitress.server import MultiSocketServer

from epicarta.data.errors import InputError
from epicarta.data.limits import MAX_UPLOAD_BYTES

THREAD_COUNT = 8
MAX_CONNECTION_COUNT = 500  # each browser keeps up to six open


class Listener(NamedTuple):
    """A bound server: its `url`, and the function that serves requests until interrupted."""

    url: str
    serve_forever: Callable[[], None]


def create_listener(application: flask.Flask, host: str, port: int) -> Listener:
    """Bind `application` to `port` on every address of `host`. Raise `InputError` if that fails."""
    try:
        server = waitress.create_server(
            application,
            host="127.0.0.1" if host == "localhost" else host,
            port=port,
            threads=THREAD_COUNT,
            connection_limit=MAX_CONNECTION_COUNT,
            max_request_body_size=MAX_UPLOAD_BYTES + 1,
            clear_untrusted_proxy_headers=False,  # access control uses them to tell a proxy from the local user
        )
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", "there is no such address")
        raise InputError(f"Cannot listen on {host}, port {port}: {reason}. Choose with --host and --port.") from None
    if isinstance(server, MultiSocketServer):  # `host` resolves to several addresses
        first_address, bound_port = server.effective_listen[0]
        if port == 0:  # each address then has a different port
            host = first_address
    else:
        bound_port = server.effective_port
    url_host = f"[{host}]" if ":" in host else host
    return Listener(f"http://{url_host}:{bound_port}", server.run)
