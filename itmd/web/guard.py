"""Lets only the owner's own browser tab reach the page.

The secret is the first part of every path. It is no cookie, because browsers send cookies to every port of a host,
and so to any other user's server on this machine (RFC 6265 §8.5). No site can forge a request without knowing it.
"""

from __future__ import annotations

import hmac
import re
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "X-DNS-Prefetch-Control": "off",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?")  # any port, since a tunnel's end may have another
_REFUSAL = b"This address is not, or no longer, that of itmd's page. Run `itmd page` to get the current one.\n"


def guarded(app: WSGIApplication, secret: str) -> WSGIApplication:
    def guard(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        def start(status: str, headers: list[tuple[str, str]], error: Any = None) -> Any:
            own = [(name, value) for name, value in headers if name not in HEADERS]
            return start_response(status, [*own, *HEADERS.items()], error)

        given, _, rest = environ["PATH_INFO"].removeprefix("/").partition("/")
        if not (hmac.compare_digest(given.encode(), secret.encode()) and _is_from_here(environ)):
            start("403 Forbidden", [("Content-Type", "text/plain"), ("Content-Length", str(len(_REFUSAL)))])
            return [_REFUSAL]
        return app(environ | {"SCRIPT_NAME": f"/{secret}", "PATH_INFO": f"/{rest}"}, start)

    return guard


def _is_from_here(environ: WSGIEnvironment) -> bool:
    """Even with the secret, another site can only link to the page: not rebind a name to it, embed it or post."""
    host, site = environ.get("HTTP_HOST", ""), environ.get("HTTP_SEC_FETCH_SITE")
    if not _LOOPBACK.fullmatch(host):
        return False
    if environ["REQUEST_METHOD"] in ("GET", "HEAD"):
        return site in (None, "same-origin") or environ.get("HTTP_SEC_FETCH_DEST") == "document"
    return site == "same-origin" if site else environ.get("HTTP_ORIGIN") in (None, f"http://{host}")
