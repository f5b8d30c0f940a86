import subprocess

import pytest

from itmd.message.parse import parse
from tests.support.servers import write_certificate

TEXT = "The minutes are attached. " * 400


@pytest.fixture(scope="module")
def openssl(tmp_path_factory):
    home = tmp_path_factory.mktemp("smime")
    write_certificate(home)

    def run(options):
        command = ["openssl", "cms", "-text", *options.split()]
        return subprocess.run(command, input=TEXT.encode(), cwd=home, check=True, capture_output=True).stdout

    return run


@pytest.mark.parametrize("form", ["", "-nodetach", "-nodetach -stream"])
def test_signed_mail_is_read_also_when_cut_off(openssl, form):
    raw = openssl(f"-sign -signer cert.pem -inkey key.pem {form}")
    assert parse(raw).text == TEXT.strip()
    assert TEXT.startswith(cut := parse(raw[:7000]).text)
    assert len(cut) > 4096


def test_encrypted_mail_has_no_text(openssl):
    assert parse(openssl("-encrypt -aes256 cert.pem")).text == ""


def test_the_armour_of_pgp_is_no_text():
    raw = b"""Subject: x

-----BEGIN PGP SIGNED MESSAGE-----
Hash: SHA512

1 Travel
- --
Ada
-----BEGIN PGP SIGNATURE-----

iHUEARYKAB0WIQ
-----END PGP SIGNATURE-----
"""
    assert parse(raw).text == "1 Travel\n--\nAda"
