"""The `account` command."""

import click

DEFAULT_SERVER_URL = "http://127.0.0.1:8050"


@click.group("account")
def manage_accounts() -> None:
    """Manage the accounts. Once one exists, every user must sign in."""


@manage_accounts.command("add")
@click.argument("name")
@click.option(
    "--role",
    "role_name",
    type=click.Choice(["viewer", "analyst", "screen"]),
    help="By default, an existing account keeps its role, and a new one is a viewer.",
)
@click.option("--sso", "is_sso", is_flag=True, help="Ask for no password: the proxy signs this name in.")
@click.option("--url", "server_url", help="For a screen's link. By default, EPICARTA_URL or the last server's address.")
def add_account(name: str, role_name: str | None, is_sso: bool, server_url: str | None) -> None:
    """Add an account, or give it a new password or role. A screen gets a link instead of a password."""
    from epicarta.server.auth import accounts

    existing_account = accounts.find_account(name)
    default_role = existing_account.role if existing_account else accounts.Role.VIEWER
    role = accounts.Role[role_name.upper()] if role_name else default_role
    if role == accounts.Role.SCREEN:
        server_url = _resolve_server_url(server_url)
        token = accounts.add_screen(name)
        click.echo(f"Open this on the screen. It is not shown again.\n{server_url}/screen/{token}")
    else:
        password = None if is_sso else click.prompt("Password", hide_input=True, confirmation_prompt=True)
        accounts.add_account(name, role, password)
        click.echo(f"{name} can sign in, as {role.name.lower()}.")


@manage_accounts.command("list")
def list_accounts() -> None:
    """List each account and its role."""
    from epicarta.server.auth import accounts

    valid_accounts = accounts.read_accounts()
    for name in accounts.list_account_names():
        if name in valid_accounts:
            click.echo(f"{name}\t{valid_accounts[name].role.name.lower()}")
        else:
            click.echo(accounts.DamagedAccountError(name), err=True)


@manage_accounts.command("remove")
@click.argument("name")
def remove_account(name: str) -> None:
    """Remove an account or revoke a screen. Its sessions end immediately."""
    from epicarta.server.auth import accounts

    accounts.remove_account(name)
    click.echo(f"{name} is removed.")


def _resolve_server_url(server_url: str | None) -> str:
    from epicarta.server.hosting import find_server_url

    server_url = server_url or find_server_url()
    if server_url is None:
        click.echo("No server has run yet. If it gets another host or port, change them in the link.", err=True)
    return (server_url or DEFAULT_SERVER_URL).rstrip("/")


COMMANDS = (manage_accounts,)
