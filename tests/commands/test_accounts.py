import json
import socket

import pytest

from epicarta.server.auth.accounts import Role, add_account, authenticate_password, authenticate_token
from epicarta.server.hosting import store_server_url
from tests.support.client import PASSWORD
from tests.support.commands import invoke_cli


@pytest.fixture(autouse=True)
def empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv("EPICARTA_HOME", str(tmp_path))


def create_screen_link(*flags):
    return invoke_cli("account", "add", "lobby", *flags).stdout.splitlines()[-1]


def test_account_commands_add_list_and_remove_accounts_and_store_only_hashes(tmp_path):
    assert "at least 12" in invoke_cli("account", "add", "chief", stdin="short\nshort\n").stderr
    invoke_cli("account", "add", "Chief", "--role", "analyst", stdin=f"{PASSWORD}\n{PASSWORD}\n")
    invoke_cli("account", "add", "deputy@health.example", "--sso")
    token = invoke_cli("account", "add", "lobby", "--role", "screen").stdout.split("/screen/")[1].strip()
    assert invoke_cli("account", "list").stdout == "chief\tanalyst\ndeputy@health.example\tviewer\nlobby\tscreen\n"
    assert authenticate_password("chief", PASSWORD).name == "chief"
    assert authenticate_token(token).name == "lobby"
    assert authenticate_password("deputy@health.example", "") is None
    assert authenticate_password("lobby", token) is None
    stored_text = (tmp_path / "accounts/accounts.json").read_text()
    assert PASSWORD not in stored_text
    assert token not in stored_text
    assert "Did you mean 'lobby'?" in invoke_cli("account", "remove", "loby").stderr
    invoke_cli("account", "remove", "lobby")
    assert authenticate_token(token) is None


def test_new_password_or_link_keeps_role():
    add_account("chief", Role.ANALYST, None)
    assert "as analyst" in invoke_cli("account", "add", "Chief", stdin=f"{PASSWORD}\n{PASSWORD}\n").stdout
    assert authenticate_password("chief", PASSWORD).role == Role.ANALYST
    links = [create_screen_link("--role", "screen"), create_screen_link()]
    assert [bool(authenticate_token(link.rpartition("/")[2])) for link in links] == [False, True]
    invoke_cli("account", "add", "chief", "--role", "viewer", "--sso")
    assert invoke_cli("account", "list").stdout == "chief\tviewer\nlobby\tscreen\n"


def test_screen_link_uses_flag_then_variable_then_last_server(monkeypatch):
    assert "No server has run yet" in invoke_cli("account", "add", "lobby", "--role", "screen").stderr
    assert create_screen_link().startswith("http://127.0.0.1:8050/screen/")
    store_server_url("http://0.0.0.0:9000")
    assert create_screen_link().startswith(f"http://{socket.gethostname()}:9000/screen/")
    monkeypatch.setenv("EPICARTA_URL", "https://health.example:8443/maps/")
    assert create_screen_link().startswith("https://health.example:8443/maps/screen/")
    assert create_screen_link("--url", "http://wall.example:81/").startswith("http://wall.example:81/screen/")


@pytest.mark.parametrize(
    "damaged_entry",
    [None, {"role": "analyst"}, {"role": "chief", "hash": ""}, {"role": "screen", "hash": "é"}, {"role": 3, "hash": 1}],
)
def test_damaged_account_is_reported_and_kept_until_removed(tmp_path, damaged_entry):
    path = tmp_path / "accounts/accounts.json"
    path.parent.mkdir()
    path.write_text(json.dumps({"format": 1, "accounts": {"chief": damaged_entry}}))
    assert authenticate_token(create_screen_link("--role", "screen").rpartition("/")[2]).name == "lobby"
    expected_message = "accounts/accounts.json has a damaged entry for the account 'chief'"
    assert expected_message in invoke_cli("account", "add", "chief", "--role", "viewer", "--sso").stderr
    listing = invoke_cli("account", "list")
    assert listing.stdout == "lobby\tscreen\n"
    assert expected_message in listing.stderr
    assert json.loads(path.read_text())["accounts"]["chief"] == damaged_entry
    invoke_cli("account", "remove", "chief")
    assert list(json.loads(path.read_text())["accounts"]) == ["lobby"]
