"""The server on one computer, behind a reverse proxy, and under gunicorn."""

import json
import socket
from urllib.parse import urlsplit

import pytest

from epicarta.server.auth.accounts import Role, add_account, add_screen
from tests.support.client import Client
from tests.support.servers import read_server_url, run_preloaded_function, run_preloaded_server, serve_with_gunicorn

pytestmark = pytest.mark.slow

SSO_VARIABLES = {"EPICARTA_URL": "https://health.example/maps", "EPICARTA_USER_HEADER": "Remote-User"}


@pytest.fixture(autouse=True)
def empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv("EPICARTA_HOME", str(tmp_path))
    return tmp_path


@pytest.fixture
def gunicorn_client(private_dataset_file):
    """A client at the proxy's address, of gunicorn under the prefix /maps. `chief` is an analyst."""
    add_account("chief", Role.ANALYST, None)
    datasets = json.dumps({"town": str(private_dataset_file)})
    variables = {"EPICARTA_PROXY": "127.0.0.1", "EPICARTA_DATASETS": datasets, **SSO_VARIABLES}
    with run_preloaded_function(serve_with_gunicorn, **variables) as process:
        yield Client(f"{read_server_url(process)}/maps")


def test_local_user_is_analyst_only_without_proxy_or_account(private_dataset_file, empty_home):
    with run_preloaded_server(private_dataset_file, home=empty_home) as server:
        client = Client(server.url)
        assert "Import a new dataset" in client.fetch_page("/data").text
        for header in ("X-Forwarded-For", "X-Forwarded-Proto", "Forwarded", "X-Real-IP", "Via", "Origin"):
            assert client.get("/_dash-layout", headers={header: "http://health.example"}).status_code == 401
        with socket.create_connection(("127.0.0.1", urlsplit(server.url).port)) as connection:
            connection.sendall(b"GET /_dash-layout HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n")  # nginx's default protocol
            assert b" 401 " in connection.recv(100)
        add_account("chief", Role.ANALYST, None)
        assert [client.get(path).status_code for path in ("/_dash-layout", "/healthz")] == [401, 200]


def test_gunicorn_applies_path_prefix_and_trusts_user_header_from_proxy(gunicorn_client):
    client = gunicorn_client
    assert client.get("/data?dataset=demo").headers["Location"] == "/maps/sign-in?next=%2Fdata%3Fdataset%3Ddemo"
    assert client.get("/healthz", headers={"Host": "other.example"}).status_code == 400
    assert "Secure" in client.get(f"/screen/{add_screen('lobby')}").headers["Set-Cookie"]
    client.cookies.clear()

    client.headers.update({"Remote-User": "Chief", "Accept-Encoding": "gzip"})
    index_page = client.get("/", headers={"Host": "health.example"})
    assert 'src="/maps/assets/js/live_controls.js' in index_page.text
    assert "/wall." not in index_page.text
    assert index_page.headers["Content-Encoding"] == "gzip"
    assert index_page.headers["Cache-Control"] == "no-store"
    assert {"Strict-Transport-Security", "Content-Security-Policy", "Referrer-Policy"} <= set(index_page.headers)
    assert "Import a new dataset" in client.fetch_page("/maps/data").text
    client.headers["Remote-User"] = "anyone-else"
    assert "This page is for analysts" in client.fetch_page("/maps/data").text


def test_user_header_is_ignored_from_other_address(private_dataset_file, empty_home):
    variables = {"EPICARTA_PROXY": "127.0.0.2", **SSO_VARIABLES}
    with run_preloaded_server(private_dataset_file, home=empty_home, **variables) as server:
        assert Client(server.url).get("/_dash-layout", headers={"Remote-User": "chief"}).status_code == 401
