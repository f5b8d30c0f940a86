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


@pytest.mark.parametrize("text", [START + FIRST + END + "\n", "\ufeff" + (START + END + "\n").replace("\n", "\r\n")])
def test_adding_and_removing_leave_every_other_byte_the_mode_and_a_link(tmp_path, text):
    real, path = tmp_path / "dotfile", tmp_path / "config.toml"
    real.write_bytes(text.encode())
    real.chmod(0o640)
    path.symlink_to(real)
    writing.add_rules(path, "a b", [(RULE, 'two\nlines = "x"')])
    assert real.read_bytes().startswith(text.encode()) and rules_in(path)[-1] == RULE
    writing.remove_rule(path, "a b", RULE)
    assert real.read_bytes() == text.encode() and path.is_symlink() and real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(("place", "left"), [(0, SECOND), (1, FIRST)])
def test_only_the_rules_own_lines_go(tmp_path, place, left):
    (path := tmp_path / "config.toml").write_text(START + FIRST + SECOND + END)
    writing.remove_rule(path, "a b", rules_in(path)[place])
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


def test_what_can_not_be_edited_safely_is_left_to_the_user(tmp_path):
    (path := tmp_path / "config.toml").write_text('[accounts]\n"a b" = { kind = "maildir", path = "mail" }')
    with pytest.raises(ConfigError, match=r'under the heading \[accounts."a b"]'):
        writing.add_rules(path, "a b", [(RULE, "")])
    path.write_text(text := START + 'rules = [{ sender = "a", folder = "A" }]')
    with pytest.raises(ConfigError, match=r'Delete rule 1 of a b there by hand: \{ sender = "a", folder = "A" \}'):
        writing.remove_rule(path, "a b", rules_in(path)[0])
    assert path.read_text() == text


def test_a_read_only_config_is_not_replaced(tmp_path, monkeypatch):
    (path := tmp_path / "config.toml").write_text(START + FIRST)
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write anything
    with pytest.raises(ConfigError, match=r"read-only\. Delete lines 5 to 9"):
        writing.remove_rule(path, "a b", rules_in(path)[0])


def test_any_text_stays_text():
    dice = random.Random(0)
    for _ in range(200):
        text = "".join(dice.choices("a\"'\\\n\r\t\0\x7f\x85\u2028[]#=😀", k=6))
        written = tomllib.loads(writing.rule_text(text, RuleSettings(subject=text, folder=text), text))
        assert written == {"accounts": {text: {"rules": [{"subject": text, "folder": text}]}}}
