"""Mail that needs its reader waits in the inbox, until a day after they have read it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from itmd.kinds import WAITING_KINDS, Kind
from itmd.sorting.account import Account
from itmd.sorting.filing.candidates import Candidate, stored_candidates
from itmd.sorting.filing.conditions import KIND_WORDS
from itmd.sorting.filing.rules import Rule, rule_for, rules_of
from itmd.store import waiting
from itmd.store.folders import OWN_TREE
from itmd.store.messages import Summary
from itmd.store.states import FilingState
from itmd.text import DAY

AFTER_READING = DAY
CODE_LIFETIME = DAY
RECENT = 31 * DAY  # older backlog does not begin to wait

_CORRESPONDENT = "mail from someone you have written to"
_MARKED = "urgent mail that your server marked as forged or as spam"


@dataclass(frozen=True, slots=True)
class Wait:
    message: Summary
    need: str  # what it is, such as "a security alert"
    is_read: bool

    def __str__(self) -> str:
        verb = "is" if self.need == _CORRESPONDENT else "looks like"
        return f"it {verb} {self.need}, so it waits until a day after you have read it"


def wait_of(candidate: Candidate, rules: Sequence[Rule], now: float) -> Wait | None:
    """Why a message in the account's own inbox waits just now, if it does."""
    message, read_at = candidate.message, candidate.read_at
    if not _has_begun(candidate, now) or (read_at is not None and now >= read_at + AFTER_READING):
        return None
    if message.kind is Kind.CODE and read_at is None and not candidate.is_from_correspondent:
        came = message.came if candidate.filing_state is FilingState.NEW else message.time
        if now >= came + CODE_LIFETIME:
            return None
    rule = rule_for(message, rules)
    if rule and not rule.waits:
        return None
    if message.warnings:  # phishing is worded as an alert, and itmd must not recommend it as one
        return Wait(message, _MARKED, read_at is not None) if rule else None  # with no rule it stays for good
    need = KIND_WORDS[message.kind] if message.kind in WAITING_KINDS else _CORRESPONDENT
    return Wait(message, need, read_at is not None)


def _has_begun(candidate: Candidate, now: float) -> bool:
    message = candidate.message
    if message.kind not in WAITING_KINDS and not candidate.is_from_correspondent:
        return False
    is_recent = candidate.filing_state is FilingState.NEW or now - message.time < RECENT
    return message.waited or is_recent or (candidate.is_from_correspondent and candidate.read_at is None)


def begin_waiting(account: Account, candidates: Iterable[Candidate]) -> None:
    """Remember which messages have begun to wait, so that they go on waiting however old they get."""
    now = account.now()
    begun = [each.message.id for each in candidates if not each.message.waited and _has_begun(each, now)]
    if begun:
        waiting.begin(account.store, begun)


def begin_waiting_in_backlog(account: Account) -> None:
    if inbox := account.folders.inboxes.get(OWN_TREE):
        flags = waiting.may_begin(account.store, inbox.id, account.now() - RECENT)
        begin_waiting(account, stored_candidates(account, flags))


def waiting_mail(account: Account) -> list[Wait]:
    """All that waits in the account's own inbox, newest first."""
    if not (inbox := account.folders.inboxes.get(OWN_TREE)):
        return []
    rules, now = rules_of(account, OWN_TREE), account.now()
    candidates = stored_candidates(account, waiting.begun(account.store, inbox.id, now - AFTER_READING))
    return [wait for candidate in candidates if (wait := wait_of(candidate, rules, now))]
