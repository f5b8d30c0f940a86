"""Checked TLS for every protocol. imaplib, nntplib and smtplib check nothing unless given such a context."""

from __future__ import annotations

import ssl

from itmd.config.loading import is_loopback
from itmd.config.schema import Server
from itmd.errors import ConnectorError, LoginError


def context_for(server: Server) -> ssl.SSLContext:
    """Checks the chain and the host's name, against `ca_file` if there is one, else the system's authorities."""
    try:
        context = ssl.create_default_context(cafile=server.ca_file)
    except OSError as error:
        cause = "it holds no certificate in PEM form" if isinstance(error, ssl.SSLError) else error.strerror
        raise ConnectorError(f"Can't use the ca_file {server.ca_file}: {cause}. Correct ca_file.") from error
    # Python 3.13 began to refuse an authority without the key-usage extension, as `openssl req -x509` makes it.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def require_privacy(server: Server) -> None:
    """Raise unless a secret sent to this server is encrypted or stays on this machine."""
    if server.security == "none" and not is_loopback(server.host):
        raise LoginError(f'itmd sends no password to {server.host} in the clear. Set security to "tls" or "starttls".')
