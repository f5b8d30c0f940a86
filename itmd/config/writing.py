"""Adds an account or rules to the config, or takes a rule out. The user's comments and layout stay.

tomlkit writes all values, and edits inline tables and lists. Tables with a heading are appended or cut out as lines,
since tomlkit would regroup them, and drop the comments above the next heading. An edit is saved only if it parses to
the intended change.
"""

from __future__ import annotations

import os
import re
import shutil
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec
import tomlkit
from tomlkit.exceptions import ParseError
from tomlkit.items import Array, InlineTable

from itmd.config.loading import parse_config
from itmd.config.reading import MAX_BYTES, read_text
from itmd.config.schema import RuleSettings
from itmd.datadir import replacing
from itmd.errors import ConfigError, InputError
from itmd.text import printable

_FIRST_CONFIG = """\
# itmd's settings. `itmd doctor` checks them, and docs/config.md explains every key.

# Your own addresses, each in quotes. Digests go to the first, and only these can answer them.
me = [{me}]

# What itmd has learned, and its journal. Your mail stays where it is.
data_dir = {data_dir}

# after_moves_command = "notmuch new"

[filing]
# when = "arrival"             # or "delay", or "read": a day after you have read it

[digest]
# schedule = "daily at 08:00"
"""
_EXAMPLES = """
# A folder to leave alone, one to learn but never fill, and a sender whose mail always stays:
#
# [accounts.{key}.folders]
# "Old/Projects" = {{ role = "ignore" }}
# "To do" = {{ fill = false }}
#
# [[accounts.{key}.rules]]
# sender = "boss@example.org"
# folder = "INBOX"
"""


def first_config(data_dir: Path, address: str) -> str:
    """The text of a new config. It names its data_dir, since cron and systemd don't see a shell's XDG variables."""
    return _FIRST_CONFIG.format(data_dir=_item(data_dir).as_string(), me=address and _item(address).as_string())


def with_account(text: str, name: str, keys: Mapping[str, str | int | Path]) -> str:
    """The text with one more account. The first one is followed by examples."""
    document, table = tomlkit.parse(text), {key: _item(value) for key, value in keys.items()}
    if isinstance(accounts := document.get("accounts"), InlineTable):
        accounts[name] = _item(table)
        return document.as_string()
    examples = "" if accounts else _EXAMPLES.format(key=tomlkit.key(name).as_string())
    return _appended(text, [tomlkit.dumps({"accounts": {name: table}}) + examples])


def rule_text(account: str, rule: RuleSettings, comment: str) -> str:
    """A rule as TOML. The comment shares a line with the heading, so that it goes when the rule does."""
    heading = f"[[accounts.{tomlkit.key(account).as_string()}.rules]]  # {printable(comment)}"
    return f"{heading}\n{tomlkit.dumps({key: _item(value) for key, value in msgspec.to_builtins(rule).items()})}"


def add_rules(path: Path, account: str, rules: Sequence[tuple[RuleSettings, str]]) -> None:
    """Put rules, each with a comment, after the account's others."""
    text = read_text(path)
    wanted = [*_rules_in(text, path, account), *(rule for rule, _ in rules)]
    document: Any = tomlkit.parse(text)
    table = document["accounts"][account]
    if isinstance(table, InlineTable) or isinstance(table.get("rules"), Array):
        listed = table.setdefault("rules", tomlkit.array())
        for rule, comment in rules:
            listed.add_line(_item(msgspec.to_builtins(rule)), comment=printable(comment))
        if "\n" not in listed.as_string().rpartition("#")[2]:  # or the last comment would swallow the ]
            listed.add_line(indent="")
        edited = _with_line_ends_of(text, document.as_string())
    else:
        edited = _appended(text, [rule_text(account, *each) for each in rules])
    if len(edited.encode()) > MAX_BYTES - len(BOM_UTF8):
        raise ConfigError(f"With these rules, {path} would be larger than 1 MB. Import fewer.")
    by_hand = "Add the rules that are shown above by hand."
    _check(edited, text, path, account, wanted, by_hand)
    save(path, edited, by_hand)


@contextmanager
def removing_rule(path: Path, account: str, rule: RuleSettings) -> Iterator[None]:
    """Take the rule out, and put it back if the block fails. `ConfigError` says what to delete by hand."""
    text = read_text(path)
    rules = _rules_in(text, path, account)
    if rule not in rules:  # the user was quicker
        yield
        return
    place = rules.index(rule)
    edited = _without_rule(text, account, place)
    by_hand = f"Delete rule {place + 1} of {account} there by hand: {_item(msgspec.to_builtins(rule)).as_string()}"
    _check(edited, text, path, account, rules[:place] + rules[place + 1 :], by_hand)
    save(path, edited, by_hand)
    try:
        yield
    except BaseException:
        save(path, text, "Put the rule back by hand.")
        raise


def save(path: Path, text: str, by_hand: str) -> None:
    """Write the config. An existing one keeps its mode and its byte order mark, and a link to it stays a link."""
    real = path.resolve()
    if real.exists() and not (os.access(real, os.W_OK) and os.access(real.parent, os.W_OK)):
        raise ConfigError(f"{path} is read-only. {by_hand}")
    has_mark = real.exists() and real.read_bytes().startswith(BOM_UTF8)
    with replacing(real) as draft:
        draft.write_bytes(text.encode("utf-8-sig" if has_mark else "utf-8"))
        if real.exists():
            shutil.copymode(real, draft)


def _without_rule(text: str, account: str, place: int) -> str:
    document: Any = tomlkit.parse(text)
    listed = document["accounts"][account]["rules"]
    if isinstance(listed, Array):
        del listed[place]
        return _with_line_ends_of(text, document.as_string())
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    start, end = _rule_spans(lines, account)[place]
    if start and not lines[start - 1].strip() and not "".join(lines[end : end + 1]).strip():
        start -= 1  # one empty line is enough
    return "".join(lines[:start] + lines[end:])


def _rule_spans(lines: Sequence[str], account: str) -> list[tuple[int, int]]:
    """Where each `[[…rules]]` table starts and ends. Comments below its last key may be about what follows."""
    spans: list[tuple[int, int]] = []
    headings = [number for number, line in enumerate(lines) if line.lstrip().startswith("[")]
    for start, after in pairwise([*headings, len(lines)]):
        end = max(number for number in range(start, after) if lines[number].strip()[:1] not in ("", "#")) + 1
        with suppress(ParseError):  # a line within a list or a long string
            heading = tomlkit.parse(lines[start]).unwrap()
            if heading == {"accounts": {account: {"rules": [{}]}}}:
                spans.append((start, end))
            elif spans and heading == {"accounts": {account: {"rules": {"header": {}}}}}:
                spans[-1] = spans[-1][0], end
    return spans


def _rules_in(text: str, path: Path, account: str) -> list[RuleSettings]:
    accounts = parse_config(text, path).accounts
    if account not in accounts:
        raise ConfigError(f"{path} no longer has the account {account}. Try again.")
    return list(accounts[account].rules)


def _check(edited: str, text: str, path: Path, account: str, rules: Sequence[RuleSettings], by_hand: str) -> None:
    """Raise unless `edited` means what `text` does, but with these rules for the account."""
    with suppress(ConfigError):
        if parse_config(edited, path) == parse_config(text, path).with_rules(account, rules):
            return
    raise ConfigError(f"itmd can't safely change {path}, as it is written. {by_hand}")


def _appended(text: str, tables: Sequence[str]) -> str:
    added = "".join(f"\n{table}" for table in tables)
    return text + _with_line_ends_of(text, added if text.endswith("\n") else f"\n{added}")


def _with_line_ends_of(text: str, edited: str) -> str:
    return re.sub(r"\r?\n", "\r\n", edited) if text.count("\r\n") == text.count("\n") > 0 else edited


def _item(value: Any) -> Any:
    """A value as tomlkit writes it on one line. A path in the home directory starts with `~`."""
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _item(each) for key, each in value.items()})
        return table
    if isinstance(value, Path):
        value = f"~/{value.relative_to(Path.home())}" if value.is_relative_to(Path.home()) else str(value)
    if isinstance(value, str) and re.search("[\ud800-\udfff]", value):
        raise InputError(f"{value!r} is not UTF-8, which the config must be. Rename it, or link to it.")
    return tomlkit.item(value)
