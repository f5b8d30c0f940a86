"""Works out which rules Thunderbird's filters would add to an account, and what they would make of its mail."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from itmd.config.schema import RuleSettings
from itmd.errors import InputError, UnreadableMessageError
from itmd.folders import Role
from itmd.message.parse import parse
from itmd.setup.thunderbird import Filter, InexpressibleError, Target, rules_for, target_of
from itmd.sorting.account import Account
from itmd.sorting.filing.rule_upkeep import hidden_by
from itmd.sorting.filing.rules import Rule, matching, written_rules
from itmd.sorting.folder_tree import UnknownFolderError
from itmd.store import lookup, messages
from itmd.store.folders import OWN_TREE
from itmd.store.messages import Summary

SAMPLE = 2000  # the newest messages are read again for a header that the store does not keep
_RECEIVED = (Role.INBOX, Role.TOPIC, Role.ARCHIVE)


class _HiddenError(InexpressibleError):
    """Earlier rules take all of the filter's mail."""


@dataclass
class Addition:
    settings: RuleSettings
    rule: Rule
    comment: str
    among: int = 0  # how many messages it was tried on
    is_sample: bool = False
    matches: int = 0
    in_folder: int = 0  # of the matches


@dataclass
class Plan:
    additions: list[Addition] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # a sentence for each filter
    cautions: list[str] = field(default_factory=list)  # where the rules may not do just what the filters did


def plan_import(account: Account, path: Path, filters: Sequence[Filter]) -> Plan:
    """The rules to add, tried on a store that is up to date. `InputError` names filters whose folders are missing."""
    plan, missing, own = Plan(), [], _own_account(account, filters)
    earlier = written_rules(account.settings.rules, account.folders, OWN_TREE)
    passed_over: list[tuple[Filter, int]] = []  # left out though it takes mail, with how many rules come before it
    for each in filters:
        try:
            target = target_of(each)
            if target.account not in (None, own):
                raise InexpressibleError(f"moves mail to another account, {target.account}")
            rules_for(each, target.folder)  # raises first, so a filter that is left out needs no folder
            plan.additions += _additions(account, each, _folder_of(account, target), earlier)
        except InexpressibleError as why:
            plan.left_out.append(f'Line {each.line}: "{each.name}" {why}.')
            if each.takes_mail and not isinstance(why, _HiddenError):
                passed_over.append((each, len(plan.additions)))
        except UnknownFolderError as error:
            missing.append(f'{path}, line {each.lines["actionvalue"]}, the filter "{each.name}": {error}')
    if missing:
        raise InputError(
            f"{' '.join(missing)} Make the folder, or switch the filter off in Thunderbird, and try again."
        )
    if ahead := [f'"{each.name}"' for each, before in passed_over if before < len(plan.additions)]:
        plan.cautions.append(
            f"Mail that {' or '.join(ahead)} took first in Thunderbird now goes by any later rule that it matches."
        )
    if own and plan.additions and not any(_likeness(account, own)):
        plan.cautions.append(f"Thunderbird's account {own} is taken to be {account.name}.")
    _count_matches(account, plan.additions)
    return plan


def _own_account(account: Account, filters: Sequence[Filter]) -> str | None:
    """Thunderbird's name for this account, among those that the filters move mail to. It need not be the config's."""
    named: Counter[str] = Counter()
    for each in filters:
        with suppress(InexpressibleError):
            named.update(filter(None, [target_of(each).account]))
    return max(named, key=lambda name: (_likeness(account, name), named[name]), default=None)


def _likeness(account: Account, name: str) -> list[bool]:
    """What Thunderbird's `user@host` has in common with the account, the most telling first."""
    settings, server = account.settings, account.settings.server
    user, _, host = name.rpartition("@")
    logins = [login.lower() for login in (server and server.user, settings.address, *account.config.me) if login]
    return [bool(server and host == server.host.lower()), *(user == login for login in logins)]


def _folder_of(account: Account, target: Target) -> str:
    """itmd's name for the folder that a filter moves mail to."""
    for name in target.spellings():
        if folder := account.folders.exactly(name, OWN_TREE, tuple(Role)):
            if folder.role is Role.TRASH:
                raise InexpressibleError(f"deletes mail, by moving it to {folder.name}")
            if folder.role not in _RECEIVED or folder.tree != OWN_TREE:
                raise InexpressibleError(f"moves mail to {folder.name}, where itmd puts none")
            if folder.is_topic and not account.fills(folder):
                raise InexpressibleError(f"moves mail to {folder.name}, where you have switched filing off")
            return folder.name
    raise UnknownFolderError(f"{account.name} has no folder {target.folder!r}.", [])


def _additions(account: Account, filter_: Filter, folder: str, earlier: list[Rule]) -> list[Addition]:
    """Those of its rules that would take any mail. They are added to `earlier`."""
    additions, hiding = [], list[Rule]()
    wanted = rules_for(filter_, folder)
    for settings, rule in zip(wanted, written_rules(wanted, account.folders, OWN_TREE), strict=True):
        if found := hidden_by(rule, earlier):
            hiding += found
        else:
            additions.append(Addition(settings, rule, f"Thunderbird: {filter_.name}"))
            earlier.append(rule)
    if not additions:
        other = next((rule.name for rule in hiding if rule.name != folder), None)
        raise _HiddenError(f"comes after a rule that sends its mail to {other}" if other else "is a rule already")
    return additions


def _count_matches(account: Account, additions: Sequence[Addition]) -> None:
    store, places = account.store, defaultdict[int, dict[int, str]](dict)
    received = [
        each.id for each in account.folders.by_name.values() if each.role in _RECEIVED and each.tree == OWN_TREE
    ]
    for message, folder, key in lookup.mail_in(store, received) if additions else ():
        places[message][folder] = key
    mail = sorted(messages.summaries(store, places).values(), key=lambda message: -message.time)
    sampled = [each for each in additions if each.rule.headers - {"from"}]
    if from_store := [each for each in additions if each not in sampled]:
        _count(from_store, list(map(_with_from, mail)), places)
    if sampled:
        headers = {name for each in sampled for name in each.rule.headers}
        _count(sampled, list(_read_again(account, mail[:SAMPLE], places, headers)), places)
        for each in sampled:
            each.is_sample = len(mail) > SAMPLE


def _with_from(message: Summary) -> Summary:
    """The store keeps enough of each sender to try a rule on From without reading the mail again."""
    name, address = message.sender_name, message.sender
    return replace(
        message, tested={"from": [f"{name} <{address}>" if name else address, address, name], **message.tested}
    )


def _count(additions: Sequence[Addition], mail: Sequence[Summary], places: dict[int, dict[int, str]]) -> None:
    by_key, rules = {each.rule.key: each for each in additions}, [each.rule for each in additions]
    for each in additions:
        each.among = len(mail)
    for message in mail:
        for rule in matching(message, rules):
            by_key[rule.key].matches += 1
            by_key[rule.key].in_folder += bool(rule.folder and rule.folder.id in places[message.id])


def _read_again(
    account: Account, mail: Sequence[Summary], places: dict[int, dict[int, str]], headers: Collection[str]
) -> Iterator[Summary]:
    """The messages, each with the values of these headers, fetched from the mailbox."""
    wanted, done = defaultdict[int, dict[str, Summary]](dict), 0
    for message in mail:
        folder, key = next(iter(places[message.id].items()))
        wanted[folder][key] = message
    for folder, by_key in wanted.items():
        for fetched in account.mailbox.fetch(account.folders.by_id[folder].name, list(by_key)):
            done += 1
            account.progress("Trying the rules", done, len(mail))
            with suppress(UnreadableMessageError):
                parsed, known = parse(fetched.raw), by_key[fetched.key]
                values = {name: parsed.tested_values(name) for name in headers}
                yield replace(known, tested={**known.tested, **values})
