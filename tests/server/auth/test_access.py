"""Which role reaches which route, callback and page. Opening one to a lower role requires an edit to this file."""

import gzip
import json
import re
from typing import NamedTuple

import pytest

from epicarta.server.auth.accounts import add_screen
from tests.support.client import Client, build_callback_body
from tests.support.probed_server import serve_with_probes
from tests.support.servers import read_server_url, run_preloaded_function

pytestmark = pytest.mark.slow

ANALYSES = ["overview", "hotspots", "dominance", "flows", "prediction", "forecast", "topics", "deviants"]
ANONYMOUS_ROUTES = {"/healthz", "/assets/<path:filename>", "/sign-in", "/sign-out", "/screen/<token>"}
SCREEN_ROUTES = ANONYMOUS_ROUTES | {
    "/",
    "/<path:path>",
    "/_dash-component-suites/<string:package_name>/<path:fingerprinted_path>",
    "/_dash-dependencies",
    "/_dash-layout",
    "/_dash-update-component",
    "/_favicon.ico",
    "/briefing",
    "/briefing/slides",
    "/map/<name>.json",
}
VIEWER_ROUTES = SCREEN_ROUTES | {"/export/<analysis>/<file>", "/map-payload"}
SCREEN_PAGES = {"/not-found-404"}
VIEWER_PAGES = SCREEN_PAGES | {"/", *(f"/{name}" for name in ANALYSES)}
# Patterns of a callback's first output, or of its first input if it has no output.
SCREEN_CALLBACKS = [r"_pages_content\.children", r"[\w-]*cancel\.id"]
VIEWER_CALLBACKS = [
    *SCREEN_CALLBACKS,
    r"(fit-request|outcome|tab-outcome)\.data",
    r"table\.cellClicked",
    r"(fit-controls|legend|tab|tiles|card|playlist-entries)\.children",
    rf"({'|'.join(ANALYSES)})-[\w-]+\.\w+",
    r'\{"kind":"setting".*',
]


class ProbedServer(NamedTuple):
    url: str
    routes: list[tuple[str, str]]  # the method and the URL rule
    page_paths: list[str]


@pytest.fixture(scope="module")
def log_path(tmp_path_factory):
    return tmp_path_factory.mktemp("log") / "server.log"


@pytest.fixture(scope="module")
def server(private_dataset_file, accounts, log_path):
    with run_preloaded_function(serve_with_probes, private_dataset_file, stderr_path=log_path) as process:
        url = read_server_url(process)
        yield ProbedServer(url, **json.loads(process.stdout.readline()))


@pytest.fixture(scope="module")
def analyst(server):
    return Client(server.url, "analyst")


def create_client(server, role):
    client = Client(server.url, "viewer" if role == "viewer" else None)
    if role == "screen":
        assert client.get(f"/screen/{add_screen('lobby')}").status_code == 303
    return client


def is_denied(response):
    is_invalid_token = "screen’s link" in response.text  # the route is open, and rejects the placeholder token
    is_sign_in_redirect = "/sign-in?next=" in response.headers.get("Location", "")
    return is_sign_in_redirect or (response.status_code in (401, 403) and not is_invalid_token)


def get_callback_name(callback):
    if callback["no_output"]:
        return "{id}.{property}".format(**callback["inputs"][0])
    return callback["output"].strip(".").split("...")[0]


@pytest.mark.parametrize(
    ("role", "expected_rules"), [("anonymous", ANONYMOUS_ROUTES), ("screen", SCREEN_ROUTES), ("viewer", VIEWER_ROUTES)]
)
def test_role_reaches_only_listed_routes(server, role, expected_rules):
    client = create_client(server, role)
    reached_rules = set()
    for method, rule in sorted(server.routes, key=lambda route: route[1] == "/sign-out"):
        if not is_denied(client.request(method, re.sub("<.*?>", "x", rule))):
            reached_rules.add(rule)
    assert reached_rules == expected_rules


@pytest.mark.parametrize(
    ("role", "open_patterns"), [("anonymous", []), ("screen", SCREEN_CALLBACKS), ("viewer", VIEWER_CALLBACKS)]
)
def test_role_reaches_only_listed_callbacks(server, analyst, role, open_patterns):
    client = create_client(server, role)
    callbacks = [callback for callback in analyst.get_callbacks() if not callback["clientside_function"]]
    assert len(callbacks) > 20
    for callback in callbacks:
        name = get_callback_name(callback)
        response = client.post("/_dash-update-component", json=build_callback_body(callback, {}))
        is_listed = any(re.fullmatch(pattern, name) for pattern in open_patterns)
        assert is_denied(response) != is_listed, name


@pytest.mark.parametrize(("role", "expected_paths"), [("screen", SCREEN_PAGES), ("viewer", VIEWER_PAGES)])
def test_role_reaches_only_listed_pages(server, role, expected_paths):
    client = create_client(server, role)
    opened_paths = {path for path in server.page_paths if "cannot open it" not in client.fetch_page(path).text}
    assert opened_paths == expected_paths


@pytest.mark.parametrize("path", ["/hotspots", "/briefing"])
def test_anonymous_page_request_redirects_to_sign_in(server, path):
    assert Client(server.url).get(path).headers["Location"].startswith(f"/sign-in?next=%2F{path[1:]}")


def test_analyst_reaches_route_and_page_without_declared_role(analyst):
    assert analyst.get("/new.csv").text == "SECRET"
    assert "SECRET" in analyst.fetch_page("/new").text


def test_compressed_callback_body_is_rejected(server):
    viewer = create_client(server, "viewer")
    callback = next(callback for callback in viewer.get_callbacks() if "..legend.children" in callback["output"])
    compressed_body = gzip.compress(json.dumps(build_callback_body(callback, {})).encode())
    headers = {"Content-Encoding": "gzip", "Content-Type": "application/json"}
    assert viewer.post("/_dash-update-component", data=compressed_body, headers=headers).status_code == 400


@pytest.mark.parametrize(
    "headers", [{"Sec-Fetch-Site": "same-site"}, {"Origin": "http://other.example"}, {"Origin": "null"}]
)
@pytest.mark.parametrize(
    ("method", "path"),
    [("POST", "/_dash-update-component"), ("PUT", f"/drafts/{'0' * 32}?name=a"), ("POST", "/sign-in")],
)
def test_cross_site_request_is_rejected(analyst, method, path, headers):
    assert analyst.request(method, path, headers=headers).status_code == 403


def test_callback_error_is_logged_without_its_message(analyst, log_path):
    response = analyst.call_callback("new.children", {"cell": "PATIENT-1"})
    assert response.status_code == 500
    assert "PATIENT" not in response.text
    assert re.search(r"in raise_key_error\n.*\nKeyError\n", log_path.read_text())
    assert "PATIENT" not in log_path.read_text()
