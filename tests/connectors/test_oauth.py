"""The real msal against a stand-in for Microsoft's endpoints. No request leaves the process."""

import base64
import json
import time
from functools import partial
from types import SimpleNamespace

import msal
import pytest
from msgspec.structs import replace

from itmd.config.schema import ImapAccount
from itmd.connectors import oauth
from itmd.errors import ConfigError, ConnectorError, LoginError

SETTINGS = ImapAccount(host="mail.example.org", user="ada@example.org", oauth="microsoft", client_id="our-app")
BASE = f"{oauth.AUTHORITY}/common"


def encoded(claims):
    return base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=")


class Microsoft:
    """Each refresh token works once."""

    def __init__(self):
        self.issued = 0
        self.lifetime = 3600
        self.refusal = None
        self.is_online = True

    def get(self, url, **_):
        assert url == f"{BASE}/v2.0/.well-known/openid-configuration"
        endpoints = {"authorization": "authorize", "token": "token", "device_authorization": "devicecode"}
        found = {f"{name}_endpoint": f"{BASE}/oauth2/v2.0/{path}" for name, path in endpoints.items()}
        return self._answer(200, issuer=f"{BASE}/v2.0", **found)

    def post(self, url, data, **_):
        if url.endswith("devicecode"):
            assert "IMAP.AccessAsUser.All" in data["scope"] and "offline_access" in data["scope"]
            codes = {"user_code": "ABCD", "device_code": "device", "verification_uri": "https://example.org/device"}
            return self._answer(200, expires_in=900, interval=1, **codes)
        is_current = data.get("refresh_token", f"refresh-{self.issued}") == f"refresh-{self.issued}"
        if self.refusal or not is_current:
            return self._answer(400, error="invalid_grant", error_description=self.refusal or "Already used")
        self.issued += 1
        now = int(time.time())
        claims = {"iss": f"{BASE}/v2.0", "aud": "our-app", "sub": "ada", "iat": now, "exp": now + 3600}
        return self._answer(
            200,
            token_type="Bearer",
            scope=" ".join(oauth.SCOPES),
            access_token=f"access-{self.issued}",
            refresh_token=f"refresh-{self.issued}",
            expires_in=self.lifetime,
            id_token=f"e30.{encoded(claims | {'preferred_username': 'ada@example.org'})}.",
            client_info=encoded({"uid": "ada", "utid": "tenant"}),
        )

    def _answer(self, status, **body):
        if not self.is_online:
            raise ConnectionError("Network is unreachable")
        return SimpleNamespace(status_code=status, text=json.dumps(body), headers={}, raise_for_status=lambda: None)


@pytest.fixture(autouse=True)
def microsoft(monkeypatch):
    service = Microsoft()
    monkeypatch.setattr(msal, "PublicClientApplication", partial(msal.PublicClientApplication, http_client=service))
    return service


def test_a_login_shows_a_code_and_keeps_tokens_for_the_owner_alone(tmp_path):
    shown = []
    oauth.login(SETTINGS, tmp_path / "state", shown.append)
    assert shown == ["Open https://example.org/device on any device and enter the code ABCD"]
    assert [oauth.access_token(SETTINGS, tmp_path / "state") for _ in range(2)] == ["access-1", "access-1"]
    assert {path.stat().st_mode & 0o077 for path in tmp_path.rglob("*")} == {0}


def test_a_rotated_refresh_token_is_saved(tmp_path, microsoft):
    microsoft.lifetime = 1
    oauth.login(SETTINGS, tmp_path, print)
    assert [oauth.access_token(SETTINGS, tmp_path) for _ in range(3)] == ["access-2", "access-3", "access-4"]


def test_a_missing_broken_or_revoked_login_asks_for_a_new_one(tmp_path, microsoft):
    with pytest.raises(LoginError, match="itmd login"):
        oauth.access_token(SETTINGS, tmp_path)
    (tmp_path / "oauth-tokens.json").write_text("{")
    with pytest.raises(LoginError, match="itmd login"):
        oauth.access_token(SETTINGS, tmp_path)
    microsoft.lifetime = 1
    oauth.login(SETTINGS, tmp_path, print)
    microsoft.refusal = "The grant was revoked"
    with pytest.raises(LoginError, match=r"revoked.*itmd login"):
        oauth.access_token(SETTINGS, tmp_path)


def test_a_declined_login_keeps_the_earlier_one(tmp_path, microsoft):
    oauth.login(SETTINGS, tmp_path, print)
    microsoft.refusal = "The user declined"
    with pytest.raises(LoginError, match="declined"):
        oauth.login(SETTINGS, tmp_path, print)
    assert oauth.access_token(SETTINGS, tmp_path) == "access-1"


def test_being_offline_is_not_a_lost_login(tmp_path, microsoft):
    oauth.login(SETTINGS, tmp_path, print)
    microsoft.is_online = False
    with pytest.raises(ConnectorError, match="Check the network") as caught:
        oauth.access_token(SETTINGS, tmp_path)
    assert not isinstance(caught.value, LoginError)


def test_a_missing_client_id_is_named(tmp_path):
    with pytest.raises(ConfigError, match="client_id"):
        oauth.login(replace(SETTINGS, client_id=None), tmp_path, print)


def test_no_token_is_given_for_a_connection_in_the_clear(tmp_path):
    oauth.login(SETTINGS, tmp_path, print)
    with pytest.raises(LoginError, match="in the clear"):
        oauth.access_token(replace(SETTINGS, security="none"), tmp_path)
