import csv
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import fmean

import pytest

from itmd.errors import InputError
from tests.support.needs import need

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
GRID = """
    title = 'Costs $5, or $\\nonsense'
    settings = { model = "paper-naive-bayes", labels = [2, 20], repeats = 3 }
    curves = [{ name = " =1+1" }, { name = "_two\\u001b[2J", questions = "gmf" }]
    published = { source = "Someone", labels = [5], accuracy = { theirs = [0.5] } }
"""


def test_without_options_the_daemons_default_is_measured(command, pool):
    result = command(pool)
    _, header, row = result.stdout.strip().splitlines()
    assert header.split() == ["25", "30"]
    assert row.split()[0] == "blend"
    assert float(row.split()[2]) > 0.9
    assert result.stderr == ""


def test_options_choose_the_method(points, pool, held_out):
    options = "--model=paper-naive-bayes", "--first=k-means", "--unlabelled=em", "--labels=1,3", "--repeats=2"
    first, _ = points(pool, "--test", held_out, *options)
    expected = {"curve": "paper-naive-bayes", "labels": 1, "accuracy": 0.3333, "deviation": 0, "repeats": 2}
    assert first == {"experiment": "simulation", **expected}


def test_a_batch_writes_a_plot_and_a_csv_that_is_safe_in_a_spreadsheet(points, batch, pool, tmp_path):
    printed = points(pool, "--batch", batch(GRID), "--out", tmp_path / "new/results")
    with (tmp_path / "new/results/trial.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["curve"] for row in rows] == ["'=1+1"] * 6 + ["_two [2J"] * 6
    assert [(row["seed"], row["labels"]) for row in rows[:3]] == [("0", "2"), ("0", "20"), ("1", "2")]
    assert printed[0]["accuracy"] == pytest.approx(fmean(float(row["accuracy"]) for row in rows[:6:2]), abs=1e-4)
    assert (tmp_path / "new/results/trial.png").read_bytes().startswith(b"\x89PNG")


def test_a_name_cannot_steer_the_terminal(command, batch, pool):
    assert "_two [2J" in command(pool, "--batch", batch(GRID)).stdout


def test_a_missing_matplotlib_is_reported_before_the_corpus_is_read(command, pool, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(InputError, match=r"itmd\[plot\]"):
        command(tmp_path, "--out", tmp_path / "results")
    command(pool, "--out", tmp_path, "--no-plot", "--model", "paper-naive-bayes")
    assert [path.name for path in tmp_path.iterdir()] == ["simulation.csv"]


def test_results_that_could_not_be_kept_are_refused(command, batch, pool, tmp_path):
    with pytest.raises(InputError, match="Choose another --out"):
        command(pool, "--out", batch(GRID) / "results")
    with pytest.raises(InputError, match="different names"):
        command(pool, "--batch", batch(GRID), "--batch", batch(GRID), "--out", tmp_path)


@pytest.mark.parametrize(
    ("fault", "complaint"), [("labels = [600]", "at most 59"), ('keywords = { saling = ["mast"] }', "mean 'sailing'")]
)
def test_a_late_curves_fault_is_found_before_the_first_runs(command, batch, pool, tmp_path, fault, complaint):
    with pytest.raises(InputError, match=complaint):
        command(pool, "--batch", batch(f'curves = [{{ name = "fine" }}, {{ {fault} }}]'), "--out", tmp_path / "out")
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize("labels", ["", "0", "ten", "1,000", "5.5"])
def test_unreadable_labels_are_refused(command, pool, labels):
    result = command(pool, "--labels", labels)
    assert result.exit_code == 2
    assert "100,450,1500" in result.stderr


def test_the_benchmarks_run(pool, held_out, tmp_path):
    need(shutil.which("ifile") is not None, "ifile")
    (tmp_path / "split").mkdir()
    (tmp_path / "split/train").symlink_to(pool)
    (tmp_path / "split/test").symlink_to(held_out)
    for number, path in enumerate(2 * [path for path in pool.rglob("*") if path.is_file()]):
        (tmp_path / "mailbox" / path.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, tmp_path / "mailbox" / path.parent.name / f"{number % 7}-{number}")

    def output(script, *arguments):
        return subprocess.check_output([sys.executable, BENCHMARKS / script, *arguments], text=True).splitlines()

    rows = output("accuracy.py", tmp_path / "split", tmp_path / "mailbox")[2:]
    assert len(rows) == 6
    assert min(float(cell) for row in rows for cell in row.split("|")[2:4]) > 0.7
    assert float(output("boosting.py", pool, "--test", held_out)[-1].split()[1]) > 0.9
