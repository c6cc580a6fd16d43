"""User accounts. Passwords and screen tokens are stored only as hashes."""

import hashlib
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError
from werkzeug.security import check_password_hash, generate_password_hash

from epicarta.data.errors import InputError, format_suggestion
from epicarta.data.storage.paths import get_data_directory
from epicarta.data.storage.records import Record, RecordError, edit_record, read_record

MIN_PASSWORD_LENGTH = 12
MAX_NAME_LENGTH = 100
# Empty for single sign-on, the SHA-256 of a screen's token, or werkzeug's method$salt$hash.
CREDENTIAL_HASH_PATTERN = r"^([0-9a-f]{64}|(scrypt|pbkdf2)[0-9a-z:]*\$[0-9A-Za-z]+\$[0-9a-f]+)?$"


class Role(IntEnum):
    """Each role has all the permissions of the lower ones."""

    ANONYMOUS = 0
    SCREEN = 1
    VIEWER = 2
    ANALYST = 3


@dataclass(frozen=True)
class Account:
    """A user. `credential_hash` is the hash of a password or screen token, and is empty for single sign-on."""

    name: str
    role: Role
    credential_hash: str = ""

    @property
    def is_analyst(self) -> bool:
        """Whether the user may see exact counts and change data."""
        return self.role == Role.ANALYST

    @property
    def has_credentials(self) -> bool:
        """Whether the user signs in with a password or a token, and not through the proxy or as the local user."""
        return bool(self.credential_hash)

    @property
    def credential_fingerprint(self) -> str:
        """The value that a session stores, so that changing the password or token invalidates the session."""
        return _compute_sha256(self.credential_hash)


class _StoredAccount(BaseModel):
    role: Literal["screen", "viewer", "analyst"]
    hash: str = Field(pattern=CREDENTIAL_HASH_PATTERN)


class _AccountsRecord(Record):
    accounts: dict[str, Any] = Field(default_factory=dict)  # validated one by one, to confine a fault to its account
    key: str | None = Field(None, min_length=32)


class DamagedAccountError(RecordError):
    """The stored entry of the account `name` is invalid."""

    def __init__(self, name: str) -> None:
        remedy = "Restore the file from a backup, or remove the account and add it again."
        super().__init__(_get_accounts_path(), f"has a damaged entry for the account '{name}'. {remedy}")


def read_accounts() -> dict[str, Account]:
    """Return the valid accounts by their case-folded names. Raise `RecordError` if the whole file is unusable."""
    accounts = {}
    for name, values in _read_accounts_record().accounts.items():
        with suppress(DamagedAccountError):
            accounts[name] = _parse_account(name, values)
    return accounts


def find_account(name: str) -> Account | None:
    """Return the account `name`, or None if there is none. Raise `RecordError` if it is damaged."""
    entries = _read_accounts_record().accounts
    name = name.casefold()
    return _parse_account(name, entries[name]) if name in entries else None


def list_account_names() -> list[str]:
    """Return the sorted names of all accounts. A damaged account counts, so damage never turns sign-in off."""
    return sorted(_read_accounts_record().accounts)


def add_account(name: str, role: Role, password: str | None) -> None:
    """Create or replace the account `name` with `role`. A `password` of None means single sign-on.

    Raise `InputError` if the name is invalid or the password is too short.
    """
    if password is not None and len(password) < MIN_PASSWORD_LENGTH:
        raise InputError(f"A password needs at least {MIN_PASSWORD_LENGTH} characters.")
    _store_account(name, role, generate_password_hash(password) if password else "")


def add_screen(name: str) -> str:
    """Create or replace the screen account `name`, and return its token."""
    token = secrets.token_urlsafe(32)  # 256 random bits, so a fast hash is sufficient
    _store_account(name, Role.SCREEN, _compute_sha256(token))
    return token


def remove_account(name: str) -> None:
    """Delete the account `name`. Raise `InputError` if there is none."""
    with edit_record(_get_accounts_path(), _AccountsRecord) as record:
        if name.casefold() not in record.accounts:
            raise InputError(f"There is no account '{name}'. {format_suggestion(name, record.accounts)}")
        del record.accounts[name.casefold()]


def authenticate_password(name: str, password: str) -> Account | None:
    """Return the account `name` if `password` matches, or None. An unknown name takes as long as a wrong password.

    Raise `RecordError` if the account is damaged.
    """
    account = find_account(name)
    if account is None or account.role <= Role.SCREEN or not account.has_credentials:
        check_password_hash(_get_dummy_hash(), password)
        return None
    try:
        return account if check_password_hash(account.credential_hash, password) else None
    except ValueError:  # the parameters of the hash are invalid
        raise DamagedAccountError(name) from None


def authenticate_token(token: str) -> Account | None:
    """Return the screen account whose token is `token`, or None."""
    token_hash = _compute_sha256(token)
    for account in read_accounts().values():
        if account.role == Role.SCREEN and secrets.compare_digest(account.credential_hash, token_hash):
            return account
    return None


def get_signing_key() -> str:
    """Return the key that signs session cookies. It is stored, so sessions are valid across processes and restarts."""
    if _read_accounts_record().key is None:
        with edit_record(_get_accounts_path(), _AccountsRecord) as record:
            record.key = record.key or secrets.token_hex(32)
    return str(_read_accounts_record().key)


def _store_account(name: str, role: Role, credential_hash: str) -> None:
    if len(name) > MAX_NAME_LENGTH or not re.fullmatch(r"[\w.@+\\-]+", name):
        raise InputError(f"A name has up to {MAX_NAME_LENGTH} letters, digits and . @ + - _ \\, and no spaces.")
    with edit_record(_get_accounts_path(), _AccountsRecord) as record:
        find_account(name)  # raises for a damaged entry, which must not be overwritten
        record.accounts[name.casefold()] = {"role": role.name.lower(), "hash": credential_hash}


def _parse_account(name: str, values: object) -> Account:
    try:
        stored = _StoredAccount.model_validate(values)
    except ValidationError:
        raise DamagedAccountError(name) from None
    return Account(name, Role[stored.role.upper()], stored.hash)


def _read_accounts_record() -> _AccountsRecord:
    return read_record(_get_accounts_path(), _AccountsRecord)


def _get_accounts_path() -> Path:
    return get_data_directory("accounts") / "accounts.json"


def _compute_sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@cache
def _get_dummy_hash() -> str:
    return generate_password_hash(secrets.token_hex())
