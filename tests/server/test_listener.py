import socket
from urllib.parse import urlsplit

import flask
import pytest
import waitress

from epicarta.data.errors import InputError
from epicarta.server.listener import create_listener
from tests.support.servers import find_free_port

LOOPBACK_ADDRESSES = ["127.0.0.1", "127.0.0.2"]


@pytest.fixture
def host_with_two_addresses(monkeypatch):
    """A host name that resolves to `LOOPBACK_ADDRESSES`. Servers are closed when the test ends."""
    resolve_host = socket.getaddrinfo
    create_server = waitress.create_server
    servers = []

    def resolve_to_both_addresses(host, *arguments, **options):
        hosts = LOOPBACK_ADDRESSES if host == "dual.example" else [host]
        return [record for address in hosts for record in resolve_host(address, *arguments, **options)]

    def record_server(*arguments, **options):
        servers.append(create_server(*arguments, **options))
        return servers[-1]

    monkeypatch.setattr(socket, "getaddrinfo", resolve_to_both_addresses)
    monkeypatch.setattr(waitress, "create_server", record_server)
    yield "dual.example"
    for server in servers:
        server.close()


def test_host_with_two_addresses_listens_on_both(host_with_two_addresses):
    port = find_free_port()
    assert create_listener(flask.Flask(__name__), host_with_two_addresses, port).url == f"http://dual.example:{port}"
    for address in LOOPBACK_ADDRESSES:
        socket.create_connection((address, port)).close()


def test_host_with_two_addresses_and_port_zero_reports_first_address(host_with_two_addresses):
    url = urlsplit(create_listener(flask.Flask(__name__), host_with_two_addresses, 0).url)
    assert url.hostname == LOOPBACK_ADDRESSES[0]
    socket.create_connection((url.hostname, url.port)).close()


def test_port_in_use_raises_input_error():
    with socket.create_server(("127.0.0.1", 0)) as other_listener:
        port = other_listener.getsockname()[1]
        with pytest.raises(InputError, match=f"Cannot listen on 127.0.0.1, port {port}"):
            create_listener(flask.Flask(__name__), "127.0.0.1", port)
