"""The public URL of the server, and the reverse proxy in front of it."""

import ipaddress
import socket
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import SplitResult, urlsplit

from epicarta.data.config import get_proxy_addresses, get_public_url, get_user_header
from epicarta.data.errors import InputError
from epicarta.data.storage.paths import get_data_directory, open_atomic

WILDCARD_HOSTS = ("0.0.0.0", "::", "*")


@dataclass(frozen=True)
class SiteConfig:
    """The parsed EPICARTA_URL, EPICARTA_PROXY and EPICARTA_USER_HEADER. Each is empty if its variable is not set."""

    url: SplitResult
    proxy_networks: list[ipaddress.IPv4Network | ipaddress.IPv6Network]
    user_header: str

    @classmethod
    def from_environment(cls) -> Self:
        """Return the configuration in the environment. Raise `InputError` if it is malformed or incomplete."""
        public_url = get_public_url()
        user_header = get_user_header()
        try:
            url = urlsplit(public_url.rstrip("/"))
            proxy_networks = [ipaddress.ip_network(address) for address in get_proxy_addresses()]
        except ValueError as error:
            raise InputError(f"EPICARTA_URL or EPICARTA_PROXY cannot be parsed: {error}.") from None
        if public_url and not (url.scheme in ("http", "https") and url.hostname):
            raise InputError("EPICARTA_URL must be an absolute URL, such as https://health.example/epicarta.")
        if user_header and not (public_url and proxy_networks):
            raise InputError("EPICARTA_USER_HEADER needs EPICARTA_URL, and the proxy's address in EPICARTA_PROXY.")
        return cls(url, proxy_networks, user_header)

    @property
    def is_https(self) -> bool:
        """Whether users reach the server over HTTPS."""
        return self.url.scheme == "https"

    def is_proxy(self, address: str | None) -> bool:
        """Return whether the IP `address` belongs to a trusted proxy."""
        if not address:
            return False
        return any(ipaddress.ip_address(address) in network for network in self.proxy_networks)

    def is_local_only(self, host: str | None) -> bool:
        """Return whether only this machine can reach a server that listens on `host`."""
        return is_loopback(host) and not (self.url.netloc or self.proxy_networks)


def store_server_url(url: str) -> None:
    """Record `url` for the commands that print links. A wildcard address becomes this machine's host name."""
    parts = urlsplit(url)
    if parts.hostname in WILDCARD_HOSTS:
        url = f"{parts.scheme}://{socket.gethostname()}:{parts.port}"
    with suppress(OSError), open_atomic(_get_server_url_path()) as file:  # a full disk must not prevent serving
        file.write(url.encode())


def find_server_url() -> str | None:
    """Return EPICARTA_URL, or else the URL of the last server started on this data directory, or None."""
    if url := SiteConfig.from_environment().url.geturl():
        return url
    path = _get_server_url_path()
    return path.read_text("utf-8", errors="replace") if path.exists() else None


def is_loopback(host: str | None) -> bool:
    """Return whether `host` is `localhost` or a loopback address."""
    try:
        return ipaddress.ip_address(str(host)).is_loopback
    except ValueError:
        return host == "localhost"


def _get_server_url_path() -> Path:
    return get_data_directory("accounts") / "server-url.txt"
