import re

import pytest

from epicarta.server.auth.accounts import Role, add_account, add_screen, remove_account
from tests.support.client import PASSWORD, Client
from tests.support.commands import invoke_cli
from tests.support.servers import run_preloaded_server

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(private_dataset_file, isolated_home, accounts):
    with run_preloaded_server(private_dataset_file, home=isolated_home) as server:
        yield server


def is_signed_in(client):
    status_code = client.get("/_dash-layout").status_code
    assert status_code in (200, 401)
    return status_code == 200


def copy_cookies(client, url):
    copy = Client(url)
    copy.cookies.update(client.cookies)
    return copy


def test_printed_screen_link_has_port_of_running_server(private_dataset_file, isolated_home, accounts):
    with run_preloaded_server(private_dataset_file, home=isolated_home) as server:
        link = invoke_cli("account", "add", "foyer", "--role", "screen").stdout.splitlines()[-1]
        assert link.startswith(f"{server.url}/screen/")
        assert Client(link).get("").status_code == 303


def test_form_links_assets_that_anonymous_user_can_load(server):
    client = Client(server.url)
    asset_paths = re.findall(r'href="(/assets/.*?)"', client.get("/sign-in").text)
    assert [client.get(path).status_code for path in asset_paths] == [200, 200]


def test_replacing_account_ends_only_its_sessions(server):
    add_account("leaver", Role.ANALYST, PASSWORD)
    leaver = Client(server.url, "Leaver")
    screen = Client(server.url)
    screen.get(f"/screen/{add_screen('hall')}")
    assert is_signed_in(leaver)
    add_account("leaver", Role.VIEWER, PASSWORD)
    assert not is_signed_in(leaver)
    assert is_signed_in(screen)


def test_sign_out_ends_copies_of_cookie_in_every_process(server, private_dataset_file, isolated_home):
    """The second server starts after the sign-out, so it also stands for a restart."""
    client = Client(server.url, "viewer")
    other_device = Client(server.url, "viewer")
    cookie_copy = copy_cookies(client, server.url)
    assert is_signed_in(cookie_copy)
    client.post("/sign-out")
    assert not is_signed_in(cookie_copy)
    assert "Your session has ended" in cookie_copy.get("/sign-in").text
    assert 'role="alert"' not in client.get("/sign-in").text
    with run_preloaded_server(private_dataset_file, home=isolated_home) as second_server:
        assert not is_signed_in(copy_cookies(cookie_copy, second_server.url))
        assert is_signed_in(copy_cookies(other_device, second_server.url))
        copy_cookies(other_device, second_server.url).post("/sign-out")
    assert not is_signed_in(other_device)


def test_second_sign_in_ends_replaced_session_and_deletes_expired_markers(server, isolated_home):
    expired_marker = isolated_home / "accounts/1700000000-0.signed-out"
    expired_marker.touch()
    client = Client(server.url, "viewer")
    cookie_copy = copy_cookies(client, server.url)
    client.sign_in("viewer")
    assert [is_signed_in(client), is_signed_in(cookie_copy)] == [True, False]
    assert not expired_marker.exists()


def test_screen_session_ends_when_token_is_replaced_or_removed(server):
    screen = Client(server.url)
    assert screen.get(f"/screen/{add_screen('lobby')}?dataset=town").next.path_url == "/briefing?dataset=town"
    new_token = add_screen("lobby")
    assert not is_signed_in(screen)
    screen.get(f"/screen/{new_token}")
    assert is_signed_in(screen)
    remove_account("lobby")
    assert not is_signed_in(screen)
    assert "link was revoked" in screen.get(screen.get("/briefing").next.path_url).text
    assert screen.get(f"/screen/{new_token}").status_code == 401


def test_attempts_are_rate_limited_per_name(server):
    client = Client(server.url)
    assert [client.sign_in("analyst", "wrong").status_code for _ in range(6)] == [401] * 5 + [429]
    assert [client.sign_in(name).status_code for name in ("analyst", "viewer")] == [429, 303]


@pytest.mark.parametrize("target", ["//other.example", "/\\other.example", "/\t/other.example", "other.example"])
def test_redirect_after_sign_in_stays_on_site(server, target):
    response = Client(server.url).sign_in("viewer", next=target)
    assert response.headers["Location"] == "/other.example"
    assert re.search("HttpOnly.*SameSite=Lax", response.headers["Set-Cookie"])
