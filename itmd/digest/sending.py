"""Digests on schedule, on request and as a preview."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from itmd.config.schedule import zone_of
from itmd.digest import timing
from itmd.digest.addresses import Route, route_of
from itmd.digest.outgoing.contents import Contents, gather, record_of
from itmd.digest.outgoing.deliver import clear_older, deliver, new_letter, reconcile
from itmd.digest.outgoing.error_notes import send_notes
from itmd.digest.outgoing.render import DigestText
from itmd.digest.replies.collect import read_replies
from itmd.errors import ConfigError, ConnectorError
from itmd.message.marks import new_token
from itmd.sorting.account import Account
from itmd.sorting.health import watched
from itmd.sorting.passes import prepare, sync_then_move
from itmd.store import digests, sources
from itmd.text import DAY, counted

log = logging.getLogger(__name__)

LONGEST_RETRY_SECONDS = 3600
_LAST_TRY = "digest tried"
_OWED = "digest owed"


def preview(account: Account) -> str:
    """The text of a digest as it would be now. The one that was sent last stays as it is, and can still be answered."""
    prepare(account)
    return _wording(account, gather(account)).plain()


def send_now(account: Account) -> Route:
    """Send a digest, whatever the schedule and even with nothing to say. If that fails, the next pass tries again."""
    route = route_of(account.config, account.name)
    if route is None:
        raise ConfigError(
            "A digest needs your address, to know your replies by. "
            'Add me = ["you@example.org"] at the top of the config.'
        )
    with sync_then_move(account):
        read_replies(account)
    prepare(account)
    with account.lock(), _attempt(account):
        reconcile(account)
        account.store.set_fact(_OWED, account.now())
        _send(account, route, gather(account))
    return route


def send_what_is_due(account: Account) -> None:
    """Notes about replies, and the digest if its time has come. Call it after a pass."""
    route = route_of(account.config, account.name)
    if route is None or not _may_try(account):
        return
    store = account.store
    with account.lock():
        is_failing = sources.health(store, sources.DIGEST).failing_since  # which ends when nothing is left to send
        if not (is_failing or digests.unfinished_appends(store) or digests.open_replies(store) or _is_due(account)):
            return
        with _attempt(account):
            reconcile(account)
            if _is_due(account):
                contents = gather(account)
                if contents.is_empty:
                    timing.pass_over(account)
                    store.set_fact(_OWED, None)
                else:
                    _send(account, route, contents)
            send_notes(account, route)


def tell_of_failure(account: Account) -> None:
    """With SMTP, the digest can still go out while the mailbox itself is lastingly out of reach."""
    route = route_of(account.config, account.name)
    if route and route.smtp and sources.health(account.store, account.name).reported:
        send_what_is_due(account)


def _is_due(account: Account) -> bool:
    owed, due = account.store.fact(_OWED), timing.next_due(account)
    is_owed = owed is not None and owed > (digests.last_created(account.store) or 0)
    return is_owed or (due is not None and due <= account.now())


@contextmanager
def _attempt(account: Account) -> Iterator[None]:
    account.store.set_fact(_LAST_TRY, account.now())
    with watched(account, sources.DIGEST):
        yield


def _may_try(account: Account) -> bool:
    """Whether to try sending again. The wait grows, since providers lock an account after many wrong passwords."""
    failing_since, last_try = sources.health(account.store, sources.DIGEST).failing_since, account.store.fact(_LAST_TRY)
    if failing_since is None or last_try is None:
        return True
    return not 0 <= account.now() - last_try < min((last_try - failing_since) / 2, LONGEST_RETRY_SECONDS)


def _send(account: Account, route: Route, contents: Contents) -> None:
    token, wording = new_token(), _wording(account, contents)
    plain = wording.plain()
    mail = new_letter(account, route, token, wording.title, plain, is_reply=False)
    mail.add_alternative(wording.html(route.reply_to, token), subtype="html", cte="quoted-printable")
    deliver(account, route, mail, plain, record_of(account, contents, token), contents.offer.moves)
    account.store.set_fact(_OWED, None)
    log.info("%s: sent a digest with %s", account.name, counted(len(contents.questions), "question"))
    try:
        clear_older(account, token)
    except ConnectorError as error:
        log.warning("%s: older digests stay until the next one. %s", account.name, error)
    else:
        digests.forget_before(account.store, min(contents.since, contents.now - timing.VALID_DAYS * DAY))


def _wording(account: Account, contents: Contents) -> DigestText:
    return DigestText(contents, zone_of(account.config.digest.timezone))
