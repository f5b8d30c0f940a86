import os
import random
import tomllib

import pytest

from itmd.config import writing
from itmd.config.loading import load_config
from itmd.config.schema import RuleSettings
from itmd.errors import ConfigError

START = '# Mine\n[accounts."a b"]\nkind = "maildir"\npath = "mail"\n'
FIRST = '[[ accounts . "a b" . rules ]] # first\nsubject = [\n  "[x]",\n]\nfolder = "A"\n'
SECOND = '[[accounts."a b".rules]]\nfolder = "B"\n[accounts."a b".rules.header]\nX = "y"\n'
END = "\n# About the page\n[page]\nport = 8000"
RULE = RuleSettings(header={"X.Y": ('a"\\\x7f', "é")}, folder="C")


def rules_in(path):
    return load_config(path).accounts["a b"].rules


def remove_rule(path, rule):
    with writing.removing_rule(path, "a b", rule):
        pass


@pytest.mark.parametrize("text", [START + FIRST + END + "\n", "\ufeff" + (START + END + "\n").replace("\n", "\r\n")])
def test_adding_and_removing_leave_every_other_byte_the_mode_and_a_link(tmp_path, text):
    real, path = tmp_path / "dotfile", tmp_path / "config.toml"
    real.write_bytes(text.encode())
    real.chmod(0o640)
    path.symlink_to(real)
    writing.add_rules(path, "a b", [(RULE, 'two\nlines = "x"')])
    assert real.read_bytes().startswith(text.encode()) and rules_in(path)[-1] == RULE
    remove_rule(path, RULE)
    assert real.read_bytes() == text.encode() and path.is_symlink() and real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(("place", "left"), [(0, SECOND), (1, FIRST)])
def test_only_the_rules_own_lines_go(tmp_path, place, left):
    (path := tmp_path / "config.toml").write_text(START + FIRST + SECOND + END)
    remove_rule(path, rules_in(path)[place])
    assert path.read_text() == START + left + END


@pytest.mark.parametrize("listed", ["", "{rule}", "\n  {rule}, # a }}]\n  # b\n", "\r\n{rule} # a\r\n"])
def test_rules_are_added_to_the_accounts_own_list(tmp_path, listed):
    listed = listed.format(rule='{ sender = "a", folder = "A" }')
    other = f'[accounts.other]\nkind = "maildir"\npath = "other"\nrules = [{listed}]\n'
    (path := tmp_path / "config.toml").write_bytes(f"{other}{START}rules = [{listed}]{END}".encode())
    before = rules_in(path)
    writing.add_rules(path, "a b", [(RULE, "new")] * 2)
    text = path.read_bytes().decode()
    assert rules_in(path) == (*before, RULE, RULE) and text.startswith(other + START) and text.endswith(END)
    assert text.count("#") == (other + START + listed + END).count("#") + 2


KEYS, INLINE = 'kind = "maildir", path = "mail"', '{ sender = "a", folder = "A" }'
LAYOUTS = [
    f'[accounts]\n"a b" = {{ {KEYS} }} # mine{END}',
    f'accounts = {{ "a b" = {{ {KEYS}, rules = [{INLINE}] }} }}{END}',
    f'accounts."a b".kind = "maildir"\naccounts."a b".path = "mail"{END}',
    f'accounts."a b".kind = "maildir"\naccounts."a b".rules = [{INLINE}]\naccounts."a b".path = "mail"{END}',
    f'{START}rules = [\n  {INLINE},\n  # mine\n]{END}\n[accounts."a b".folders]\nA.fill = false',
    f"{START}{FIRST}{END}\n# mine\n{SECOND}",
    f'{START}{FIRST}# mine\n[accounts."a b".folders]\nA.fill = false\n{SECOND}{END}',
    f'{FIRST}header.X = "y"\n[accounts.w]\nkind = "maildir"\npath = "w"\n{START}{SECOND}{END}',
]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("text", LAYOUTS, ids=range(len(LAYOUTS)))
def test_every_layout_takes_accounts_and_rules_and_gives_rules_up(tmp_path, text, line_end):
    added = writing.with_account(text.replace("\n", line_end), "new", {"kind": "maildir", "path": "new"})
    (path := tmp_path / "config.toml").write_bytes(added.encode())
    rules = [*rules_in(path), RULE]
    writing.add_rules(path, "a b", [(RULE, "")])
    while rules:
        assert list(rules_in(path)) == rules
        remove_rule(path, rules.pop(0))
    left = path.read_bytes().decode()
    assert not rules_in(path) and load_config(path).accounts["new"].path == tmp_path / "new"
    assert END in path.read_text() and left.count("# mine") == text.count("# mine")
    assert left.count(line_end) == left.count("\n")


def test_an_edit_that_would_change_something_else_is_not_saved(tmp_path, monkeypatch):
    (path := tmp_path / "config.toml").write_text(text := START + FIRST + END)
    monkeypatch.setattr(writing, "_without_rule", lambda *_: START)
    with pytest.raises(ConfigError, match="can't safely change"):
        remove_rule(path, rules_in(path)[0])
    assert path.read_text() == text


def test_a_rule_is_put_back_if_the_rest_of_its_removal_fails(tmp_path):
    (path := tmp_path / "config.toml").write_text(text := START + FIRST + END)
    with pytest.raises(OSError, match="full"), writing.removing_rule(path, "a b", rules_in(path)[0]):
        assert not rules_in(path)
        raise OSError("full")
    assert path.read_text() == text


def test_a_read_only_config_is_not_replaced(tmp_path, monkeypatch):
    (path := tmp_path / "config.toml").write_text(START + FIRST)
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write anything
    with pytest.raises(ConfigError, match=r"read-only\. Delete rule 1 of a b there by hand: .*\[x]"):
        remove_rule(path, rules_in(path)[0])


def test_any_text_stays_text():
    dice = random.Random(0)
    for _ in range(200):
        text = "".join(dice.choices("a\"'\\\n\r\t\0\x1b\x7f\x85\u2028[]#=😀", k=6))
        written = tomllib.loads(writing.rule_text(text, RuleSettings(subject=text, folder=text), text))
        assert written == {"accounts": {text: {"rules": [{"subject": text, "folder": text}]}}}
