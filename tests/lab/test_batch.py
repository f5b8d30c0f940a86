from pathlib import Path
from typing import get_args, get_type_hints

import pytest

from itmd.config.schema import Config, Learning
from itmd.errors import ConfigError
from itmd.lab import choices
from itmd.lab.batch import Method, load_experiment

ROOT = Path(__file__).parents[2]


def test_every_curve_runs_at_every_point_of_the_grid(batch):
    text = """
        settings = { model = "paper-naive-bayes", questions = "lw", repeats = 4 }
        curves = [{ name = "plain" }, { questions = "gmf" }]
        grid = { subject_weight = [0, 2.5] }
    """
    curves = load_experiment(batch(text), {}).curves
    assert {name: (each.questions, each.subject_weight, each.repeats) for name, each in curves.items()} == {
        "plain, subject_weight 0": ("lw", 0, 4),
        "plain, subject_weight 2.5": ("lw", 2.5, 4),
        "questions gmf, subject_weight 0": ("gmf", 0, 4),
        "questions gmf, subject_weight 2.5": ("gmf", 2.5, 4),
    }


def test_the_command_line_wins_and_no_name_says_otherwise(batch):
    text = 'curves = [{ questions = "gmf", repeats = 9 }]\ngrid = { seed = [1, 2] }'
    curves = load_experiment(batch(text), {"repeats": 2, "seed": 7}).curves
    assert curves == {"questions gmf": Method(questions="gmf", repeats=2, seed=7)}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("# nothing yet", "describes no experiment"),
        ("settings = { subject_wieght = 3 }", "Did you mean 'subject_weight'"),
        ('curves = [{ questions = "gfm" }]', "Did you mean 'gmf'"),
        ("grid = { subject_weight = 3 }", "must be a list"),
        ("grid = { subject_weight = [] }", "grid.subject_weight"),
        ("grid = { subject_weight = [-1] }", "grid.subject_weight"),
        ("grid = { subject_weight = [3, 3] }", "2 curves are called"),
        ("settings = { labels = [100, 100] }", "labels must rise"),
        ("settings = { min_frequency = 9, max_frequency = 8 }", "leaves no word"),
        ('settings = { unlabelled = "em" }', "needs the model 'paper-naive-bayes'"),
        ('settings = { model = "paper-naive-bayes", questions = "margin" }', "not in the papers"),
        ('settings = { model = "paper-boostexter", representative_words = 5 }', "does not see"),
        ("settings = { uses_per_word = 2 }", "papers' models"),
        ("settings = { keyword_weight = 2 }", "papers' models"),
        ("curves = [{ seed = 1 }]\ngrid = { seed = [2] }", "both in a curve and in"),
        (f"grid = {{ seed = {list(range(20))}, max_words = {list(range(1, 20))} }}", "more than 200 curves"),
        ('published = { source = "x", labels = [1, 2], accuracy = { a = [0.5] } }', "one figure for each"),
    ],
)
def test_a_fault_is_named(batch, text, complaint):
    with pytest.raises(ConfigError, match=f"trial.toml.*{complaint}"):
        load_experiment(batch(text), {})


@pytest.mark.parametrize("path", sorted((ROOT / "experiments").glob("*.toml")), ids=lambda path: path.stem)
def test_shipped_experiments_are_valid_and_reported(path):
    experiment = load_experiment(path, {})
    assert len(experiment.curves) > 1
    assert not experiment.published or experiment.published.accuracy.keys() <= experiment.curves.keys()
    assert path.name in (ROOT / "docs/experiments.md").read_text()


def test_the_lab_offers_all_that_the_daemon_does():
    assert set(get_args(choices.DaemonModel)) == set(get_args(get_type_hints(Config)["model"]))
    assert set(get_args(choices.Questions)) == set(get_args(get_type_hints(Learning)["questions"]))
    assert Method().model == Config().model


def test_every_key_and_choice_is_documented():
    manual = (ROOT / "docs/lab.md").read_text()
    kinds = choices.ModelName, choices.First, choices.Questions, choices.Unlabelled
    names = [*Method.__struct_fields__, *(choice for kind in kinds for choice in get_args(kind))]
    assert [name for name in names if f"`{name}`" not in manual] == []
