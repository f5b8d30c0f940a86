import json
import random

import pytest
from click.testing import CliRunner

from itmd.cli.simulate import simulate

TOPICS = {
    "cooking": "oven flour butter simmer garlic dough skillet basil",
    "sailing": "mast keel harbour anchor rudder tide jib mooring",
    "sky/stars": "comet nebula orbit telescope eclipse quasar zenith dwarf",
}
FORMATS = {
    ".eml": "From: ada@example.org\nTo: bob@example.org\nSubject: {0}\n\n{1}\n",
    "": "From: ada@example.org\nNewsgroups: misc.test\nSubject: {0}\n\n{1}\n",
    ".txt": "{0}\n{1}\n",
    ".html": "<html><title>{0}</title><body><p>{1}</p></body></html>",
}


def invent(root, each, seed):
    """Mail, articles, text and pages on three topics."""
    dice = random.Random(seed)
    for label, vocabulary in TOPICS.items():
        (root / label).mkdir(parents=True)
        for number in range(each):
            suffix = list(FORMATS)[number % len(FORMATS)]
            words = dice.choices(vocabulary.split(), k=9) + dice.choices(["and", "the", "with", "soon"], k=4)
            (root / label / f"{number}{suffix}").write_text(FORMATS[suffix].format(words[0], " ".join(words[1:])))
    return root


@pytest.fixture(scope="session")
def pool(tmp_path_factory):
    return invent(tmp_path_factory.mktemp("pool"), 20, 0)


@pytest.fixture(scope="session")
def held_out(tmp_path_factory):
    return invent(tmp_path_factory.mktemp("test"), 4, 1)


@pytest.fixture
def command():
    return lambda *arguments: CliRunner().invoke(simulate, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def points(command):
    return lambda *arguments: [json.loads(line) for line in command("--json", *arguments).stdout.splitlines()]


@pytest.fixture
def batch(tmp_path):
    def write(text):
        (tmp_path / "trial.toml").write_text(text)
        return tmp_path / "trial.toml"

    return write
