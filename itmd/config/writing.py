"""Adds an account or rules to the config, or takes a rule out. The rest of the file stays byte for byte."""

from __future__ import annotations

import json
import os
import re
import shutil
import tomllib
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec

from itmd.config.loading import parse_config
from itmd.config.reading import MAX_BYTES, read_text
from itmd.config.schema import RuleSettings
from itmd.datadir import replacing
from itmd.errors import ConfigError, InputError
from itmd.text import printable

Table = Mapping[str, str | int | Path]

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
    return _FIRST_CONFIG.format(data_dir=_value(data_dir), me=address and _value(address))


def with_account(text: str, name: str, table: Table, is_first: bool) -> str:
    examples = _EXAMPLES.format(key=_key(name)) if is_first else ""
    return _appended(text, f"\n[accounts.{_key(name)}]\n{_lines(table)}{examples}")


def rule_text(account: str, rule: RuleSettings, comment: str) -> str:
    """A rule as TOML. The comment shares a line with the heading, so that it goes when the rule does."""
    heading = f"[[accounts.{_key(account)}.rules]]  # {printable(comment)}"
    return f"{heading}\n{_lines(msgspec.to_builtins(rule))}"


def add_rules(path: Path, account: str, rules: Sequence[tuple[RuleSettings, str]]) -> None:
    """Put rules, each with a comment, after the account's others."""
    text = read_text(path)
    wanted = [*_rules_in(text, path, account), *(rule for rule, _ in rules)]
    edits = _ways_to_add(text, account, rules)
    if not (edited := next((edit for edit in edits if _has_rules(edit, text, path, account, wanted)), None)):
        raise ConfigError(
            f"itmd can't add rules to the account {account} as {path} writes it. "
            f"Put its keys under the heading [accounts.{_key(account)}], and try again."
        )
    if len(edited.encode()) > MAX_BYTES - len(BOM_UTF8):
        raise ConfigError(f"With these rules, {path} would be larger than 1 MB. Import fewer.")
    _save(path, edited, "Add the rules that are shown above by hand.")


def remove_rule(path: Path, account: str, rule: RuleSettings) -> None:
    """Take the rule's lines out. If that would change anything else, `ConfigError` says what to delete by hand."""
    text = read_text(path)
    rules = _rules_in(text, path, account)
    if rule not in rules:
        return  # the user was quicker
    place, lines = rules.index(rule), re.findall(r"[^\n]*\n|[^\n]+", text)
    spans = _rule_spans(lines, account)
    del rules[place]
    if len(spans) == len(rules) + 1:
        start, end = spans[place]
        has_gap = start > 0 and not lines[start - 1].strip() and not "".join(lines[end : end + 1]).strip()
        edited = "".join(lines[: start - has_gap] + lines[end:])
        if _has_rules(edited, text, path, account, rules):
            _save(path, edited, f"Delete lines {start + 1} to {end} there by hand.")
            return
    raise ConfigError(
        f"itmd can't safely take the rule out of {path}, as it is written. "
        f"Delete rule {place + 1} of {account} there by hand: {_value(msgspec.to_builtins(rule))}"
    )


def _ways_to_add(text: str, account: str, rules: Sequence[tuple[RuleSettings, str]]) -> Iterator[str]:
    """Edits of which one may be right: tables at the end, or else items at the end of any `rules = [...]`."""
    yield _appended(text, "".join(f"\n{rule_text(account, *each)}" for each in rules))
    items = "".join(f"\n  {_value(msgspec.to_builtins(rule))},  # {printable(comment)}" for rule, comment in rules)
    # Such a list ends where only a comma and comments stand between its opening, or its last table, and a ].
    for end in re.finditer(r"(?:rules\s*=\s*\[|(?P<table>}))(?P<comma>\s*,)?(?P<gap>(?:\s*+#.*+)*+)\s*]", text):
        comma = "," if end["table"] and not end["comma"] else ""
        gap, added = end["gap"].rstrip("\r"), _with_line_ends_of(text, f"{items}\n")
        yield f"{text[: end.start('gap')]}{comma}{gap}{added}{text[end.end() - 1 :]}"


def _rules_in(text: str, path: Path, account: str) -> list[RuleSettings]:
    accounts = parse_config(text, path).accounts
    if account not in accounts:
        raise ConfigError(f"{path} no longer has the account {account}. Try again.")
    return list(accounts[account].rules)


def _has_rules(edited: str, text: str, path: Path, account: str, rules: Sequence[RuleSettings]) -> bool:
    """Whether `edited` means what `text` does, but with these rules for the account."""
    expected = parse_config(text, path)
    expected.accounts[account] = msgspec.structs.replace(expected.accounts[account], rules=tuple(rules))
    try:
        return parse_config(edited, path) == expected
    except ConfigError:
        return False


def _rule_spans(lines: Sequence[str], account: str) -> list[tuple[int, int]]:
    """Where each `[[…rules]]` table starts and ends. Comments below its last key may be about what follows."""
    spans: list[tuple[int, int]] = []
    headings = [number for number, line in enumerate(lines) if line.lstrip().startswith("[")]
    for start, after in pairwise([*headings, len(lines)]):
        end = max(number for number in range(start, after) if lines[number].strip()[:1] not in ("", "#")) + 1
        try:
            heading = tomllib.loads(lines[start])
        except tomllib.TOMLDecodeError:  # a line within a list or a long string
            continue
        if heading == {"accounts": {account: {"rules": [{}]}}}:
            spans.append((start, end))
        elif spans and heading == {"accounts": {account: {"rules": {"header": {}}}}}:
            spans[-1] = spans[-1][0], end
    return spans


def _save(path: Path, text: str, by_hand: str) -> None:
    real = path.resolve()  # it may be a link into someone's dotfiles
    if not (os.access(real, os.W_OK) and os.access(real.parent, os.W_OK)):
        raise ConfigError(f"{path} is read-only. {by_hand}")
    with replacing(real) as draft:
        draft.write_bytes(BOM_UTF8 * real.read_bytes().startswith(BOM_UTF8) + text.encode())
        shutil.copymode(real, draft)


def _appended(text: str, added: str) -> str:
    return text + _with_line_ends_of(text, added if text.endswith("\n") else f"\n{added}")


def _with_line_ends_of(text: str, added: str) -> str:
    return added.replace("\n", "\r\n") if "\r\n" in text else added


def _lines(table: Mapping[str, Any]) -> str:
    return "".join(f"{_key(key)} = {_value(value)}\n" for key, value in table.items())


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _value(name)


def _value(value: object) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{_key(key)} = {_value(item)}' for key, item in value.items())} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, Path):
        value = f"~/{value.relative_to(Path.home())}" if value.is_relative_to(Path.home()) else str(value)
    if re.search("[\ud800-\udfff]", str(value)):
        raise InputError(f"{value!r} is not UTF-8, which the config must be. Rename it, or link to it.")
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")  # JSON's escapes are also TOML's
