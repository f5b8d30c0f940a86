import random
from pathlib import Path

import pytest

from itmd.config.loading import load_config
from itmd.errors import ConfigError

CLEAN = """# Mine
me = ["Zoë <Zoe@Example.org>"]

[learning]
precision_target = 0.97

[accounts.home]
kind = "maildir"
path = "Mäil"

[accounts.work]
kind = "imap"
host = "mail.example.org"
port = 993
user = "zoe"
password_command = "pass show mail"
"""


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "config.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config(tmp_path / "config.toml")

    return load


def test_paths_are_relative_to_the_file_and_addresses_are_bare(load, tmp_path):
    config = load(CLEAN)
    assert config.accounts["home"].path == tmp_path / "Mäil"
    assert config.me == ("zoe@example.org",)
    assert load(CLEAN.replace("Mäil", "~/Mail")).accounts["home"].path == Path.home() / "Mail"


@pytest.mark.parametrize(
    "saved",
    ["\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.rstrip(), CLEAN.replace("\n", " \t\n\t")],
    ids=["bom", "crlf", "no last newline", "blanks"],
)
def test_a_file_as_editors_save_it_means_the_same(load, saved):
    assert load(saved) == load(CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (
            "precision_target",
            "precison_target",
            "unknown key 'precison_target' in [learning]. Did you mean 'precision_",
        ),
        ("password_command", "password", "Did you mean 'password_command' or 'password_file' or 'password_env'?"),
        ('"maildir"', '"ＭＡＩＬＤＩＲ"', "Did you mean 'maildir'?"),
        ('kind = "maildir"', "", "kind is missing in [accounts.home]. Add it, as one of: maildir, imap"),
        ('path = "Mäil"', "", "path is missing in [accounts.home]"),
        ('"Mäil"', '" "', "accounts.home.path is empty"),
        ("0.97", '"0.97"', "learning.precision_target must be a number, without quotes"),
        ("0.97", "97", "precision_target must be a number, without quotes, at least 0.8 and below 1."),
        ("0.97", "nan", "precision_target must be a number, without quotes, at least 0.8"),
        ("precision_target = 0.97", 'inbox_means_stays = "no"', "must be true or false"),
        ("993", "993.5", "accounts.work.port must be a whole number"),
        ("993", "99999", "work.port must be a whole number, without quotes, at least 1 and at most 65535"),
        ("993", "9" * 5000, "holds a huge number"),
        ('user = "zoe"', "user = 12345", "accounts.work.user must be text in quotes"),
        ('"pass show mail"', '""', "accounts.work.password_command is empty"),
        ("pass show", "pass\u00a0show", "accounts.work.password_command holds a no-break space"),
        ('"zoe"', "“zoe”", "curly quotes"),
        ("\n", "\r", "bare carriage return"),
        ("# Mine", "```toml", "code block"),
        ("mail.example.org", "mail.example.org:993", "accounts.work.host must be a bare name"),
        ("mail.example.org", "imaps://mail.example.org", "accounts.work.host must be a bare name"),
        ("[accounts.home]", "[[accounts.home]]", "accounts.home must be a table"),
        ('["Zoë <Zoe@Example.org>"]', '"zoe@example.org"', "me must be a list"),
        ('["Zoë <Zoe@Example.org>"]', '["a@example.org, b@example.org"]', "is not one mail address"),
        ('["Zoë <Zoe@Example.org>"]', "[" * 5000, "nests too deeply"),
        ("port = 993", 'security = "none"', "would send its secret in the clear"),
        ("port = 993", 'password_env = "P"', "has both password_command and password_env"),
        ("[accounts.home]", '[accounts."../home"]', "can't name an account"),
        (CLEAN, "", "has no account. Run `itmd init"),
    ],
    ids=lambda text: text[:20],
)
def test_a_fault_is_named(load, old, new, said):
    with pytest.raises(ConfigError) as refusal:
        load(CLEAN.replace(old, new))
    assert said in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "said"),
    [(CLEAN.encode("utf-16"), "as UTF-8"), (CLEAN.encode("cp1252"), "as UTF-8"), (b"#" * 2**21, "larger than 1 MB")],
    ids=["utf-16", "cp1252", "huge"],
)
def test_a_file_that_cannot_be_read_says_why(load, content, said):
    with pytest.raises(ConfigError, match=said):
        load(content)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("", "rule 2 of [accounts.work] has no condition"),
        ("sender = []", "accounts.work.rules no. 2: sender is empty"),
        ('to = ["a@example.org", 5]', "no. 2: to must be text in quotes"),
        ('subject = ""', "subject is empty"),
        (f'subject = "{"*a" * 501}"', "subject must be text in quotes, of at most 1,000 characters"),
        ('kind = ["code", "reciept"]', "kind can't be 'reciept'. Did you mean 'receipt'?"),
        ("kind = true", "kind must be one of 'code', 'security'"),
        ('header = "X-Reason: review"', "header must be a table"),
        ('header = { A = "a", X-Priority = 1 }', "header.X-Priority must be text in quotes"),
        ('header = { "X-Reason:" = "review" }', "'X-Reason:', which is no header's name"),
        ('header = { "" = "review" }', "header has an empty name"),
        ('subjekt = "x"', "unknown key 'subjekt' in [accounts.work.rules no. 2]. Did you mean 'subject'?"),
        ('list = "a"\nwait = "no"', "wait must be true or false"),
    ],
    ids=lambda text: text[:20],
)
def test_a_fault_in_a_rule_is_named_with_its_number(load, keys, said):
    heading = '[[accounts.work.rules]]\nfolder = "A"\n'
    with pytest.raises(ConfigError) as refusal:
        load(f'{CLEAN}{heading}sender = "a.example"\n{heading}{keys}')
    assert said in str(refusal.value)


def test_a_misplaced_password_is_never_quoted(load):
    for line in ('password = "hunter2"', "password = hunter2", 'port = "hunter2"'):
        with pytest.raises(ConfigError) as refusal:
            load(CLEAN.replace("port = 993", line))
        assert "hunter2" not in str(refusal.value)


def test_any_value_in_any_place_is_taken_or_refused_in_plain_words(load):
    dice, lines, refusals = random.Random(0), CLEAN.splitlines(), 0
    values = ["1", "-1", "1.5", "true", '""', '"x"', "[]", "[1]", "[[]]", "{}", "{ kind = [] }", "1979-05-27", "inf"]
    keys = ["kind", "path", "folders", "rules", "me", "page", "feeds", "digest.smtp", "html_weights", "security"]
    for _ in range(300):
        place = dice.randrange(len(lines))
        try:
            load("\n".join([*lines[:place], f"{dice.choice(keys)} = {dice.choice(values)}", *lines[place + 1 :]]))
        except ConfigError as error:
            refusals += 1
            assert "Expected `" not in str(error)
    assert refusals > 200


@pytest.mark.parametrize("number", ["nan", "inf", "-inf", "1e400", "-" + "9" * 400], ids=lambda number: number[:5])
@pytest.mark.parametrize("key", ["subject_weight", "precision_target", "max_words"])
def test_a_number_that_is_out_of_range_or_none_is_refused(load, key, number):
    with pytest.raises(ConfigError, match=f"learning.{key} must be a"):
        load(CLEAN.replace("precision_target = 0.97", f"{key} = {number}"))


def test_a_huge_number_is_cut_to_what_fits(load):
    config = load(CLEAN.replace("precision_target = 0.97", f"max_words = {10**40}") + f"timeout_seconds = {10**40}")
    assert (config.learning.max_words, config.accounts["work"].timeout_seconds) == (10**9, 10**6)


def test_a_huge_word_is_no_address(load):
    with pytest.raises(ConfigError, match="is not one mail address"):
        load(CLEAN.replace("Zoë <Zoe@Example.org>", "a" * 900_000))
