"""Microsoft's OAuth2: the device flow (RFC 8628) once, then tokens that refresh themselves."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msal

from itmd.config.schema import ImapAccount
from itmd.connectors.failures import quote
from itmd.connectors.tls import require_privacy
from itmd.datadir import AccountDir, private_file
from itmd.errors import ConfigError, ConnectorError, LoginError, StoreError
from itmd.locks import locked

AUTHORITY = "https://login.microsoftonline.com"
SCOPES = ["https://outlook.office.com/IMAP.AccessAsUser.All"]


def login(settings: ImapAccount, state_dir: Path, show: Callable[[str], None]) -> None:
    """Show an address and a code to enter on any device, and wait until the user has done so."""
    cache = msal.SerializableTokenCache()
    with _application(settings, cache) as application:
        flow = application.initiate_device_flow(SCOPES)
        if "user_code" not in flow:
            raise LoginError(f"Microsoft would not start a login: {_reason(flow)}. Check client_id and tenant.")
        show(f"Open {quote(flow['verification_uri'])} on any device and enter the code {quote(flow['user_code'])}")
        result = application.acquire_token_by_device_flow(flow)
    if "access_token" not in result:
        raise LoginError(f"The login did not succeed: {_reason(result)}. Run `itmd login` again.")
    with _locked(state_dir) as path:
        _save(path, cache)


def access_token(settings: ImapAccount, state_dir: Path) -> str:
    require_privacy(settings)
    # Under a lock, as a refresh token that two threads both spend may be revoked.
    with _locked(state_dir) as path:
        cache = _load(path)
        with _application(settings, cache) as application:
            accounts = application.get_accounts()
            result = application.acquire_token_silent_with_error(SCOPES, accounts[0]) if accounts else None
        if cache.has_state_changed:
            _save(path, cache)
    if not result or "access_token" not in result:
        raise LoginError(f"The Microsoft login has ended: {_reason(result or {})}. Run `itmd login`.")
    return str(result["access_token"])


@contextmanager
def _application(settings: ImapAccount, cache: Any) -> Iterator[Any]:
    if settings.oauth != "microsoft" or not settings.client_id:
        raise ConfigError('To log in with Microsoft, set oauth = "microsoft" and client_id. docs/imap.md says how.')
    try:
        yield msal.PublicClientApplication(
            settings.client_id,
            authority=f"{AUTHORITY}/{settings.tenant}",
            token_cache=cache,
            instance_discovery=False,
            timeout=settings.timeout_seconds,
        )
    except (OSError, ValueError, RuntimeError, msal.exceptions.MsalError) as error:
        raise ConnectorError(
            f"Can't use Microsoft's login service: {quote(error)}. Check the network, and tenant in the config."
        ) from error


def _reason(result: dict[str, Any]) -> str:
    return quote(result.get("error_description") or result.get("error") or "no token is saved for this client_id")


@contextmanager
def _locked(state_dir: Path) -> Iterator[Path]:
    try:
        paths = AccountDir(state_dir)
        state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        with locked(paths.oauth_lock):
            yield paths.oauth_tokens
    except OSError as error:
        raise StoreError(f"Can't keep the login in {state_dir}: {error.strerror}. Check rights and space.") from error


def _load(path: Path) -> Any:
    cache = msal.SerializableTokenCache()
    try:
        cache.deserialize(path.read_text())
    except (FileNotFoundError, ValueError):
        raise LoginError("This account has no saved Microsoft login. Run `itmd login`.") from None
    return cache


def _save(path: Path, cache: Any) -> None:
    with private_file(path) as file:
        file.write(cache.serialize())
