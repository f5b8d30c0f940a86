import pytest

from itmd.config.schema import Server
from itmd.connectors import secrets
from itmd.errors import LoginError


def server(**settings):
    return Server(host="mail.example.org", **settings)


@pytest.mark.parametrize("saved", ["pä ss", "pä ss\n", "pä ss\r\n", "\ufeffpä ss\r\n", "pä ss\nlogin: ada\n"])
def test_a_secret_is_the_first_line_however_it_was_saved(tmp_path, monkeypatch, saved):
    (tmp_path / "secret").write_bytes(saved.encode())
    monkeypatch.setenv("MAIL_SECRET", saved)
    assert secrets.password(server(password_file=tmp_path / "secret")) == "pä ss"
    assert secrets.password(server(password_command=f"cat {tmp_path}/secret")) == "pä ss"
    assert secrets.password(server(password_env="MAIL_SECRET")) == "pä ss"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "Set password_command"),
        ({"password_command": "echo hunter2; echo hunter2 >&2; exit 3"}, "status 3"),
        ({"password_command": "echo; echo hunter2"}, "gives nothing"),
        ({"password_command": r"printf 'hunter2\377'"}, "UTF-8"),
        ({"password_command": r"printf 'hunter2\rA1 LOGOUT'"}, "control characters"),
        ({"password_env": "ITMD_TEST_UNSET"}, "password_env"),
    ],
)
def test_errors_name_the_cause_and_never_the_secret(settings, cause):
    with pytest.raises(LoginError, match=cause) as caught:
        secrets.password(server(**settings))
    assert "hunter2" not in str(caught.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(LoginError, match="absent: No such file"):
        secrets.password(server(password_file=tmp_path / "absent"))


def test_a_command_that_hangs_is_given_up(monkeypatch):
    monkeypatch.setattr(secrets, "COMMAND_SECONDS", 0.05)
    with pytest.raises(LoginError, match="did not finish"):
        secrets.password(server(password_command="exec sleep 60"))


@pytest.mark.parametrize("host", ["mail.example.org", "192.0.2.1", "localhost.example.org", "127.0.0.1.example.org"])
def test_no_secret_is_given_for_a_connection_in_the_clear(host):
    settings = Server(host=host, security="none", password_command="echo secret")
    with pytest.raises(LoginError, match="in the clear"):
        secrets.password(settings)
    with pytest.raises(LoginError, match="in the clear"):
        secrets.token(settings, "echo token")
