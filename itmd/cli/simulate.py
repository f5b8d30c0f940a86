"""`itmd simulate`: learning curves on a directory of labelled files."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, get_args

import click

from itmd.cli.output import ProgressLine, emit, say, warn
from itmd.lab.choices import MAX_REPEATS, First, ModelName, Questions, Unlabelled

DIRECTORY = click.Path(exists=True, file_okay=False, path_type=Path)


def _counts(text: str) -> tuple[int, ...]:
    numbers = text.replace(",", " ").split()
    if not numbers or not all(re.fullmatch(r"[1-9][0-9]*", number) for number in numbers):
        raise ValueError(f"Can't read {text!r}. List whole numbers with no thousands separator: 100,450,1500.")
    return tuple(map(int, numbers))


@click.command()
@click.argument("corpus", nargs=-1, required=True, type=DIRECTORY)
@click.option("--test", type=DIRECTORY, help="Measure on this directory, not on the files that were never asked about.")
@click.option("--batch", "batches", multiple=True, type=click.Path(path_type=Path), help="A TOML file of experiments.")
@click.option("--model", type=click.Choice(get_args(ModelName)), help="The classifier.")
@click.option("--first", type=click.Choice(get_args(First)), help="How the first files to label are picked.")
@click.option("--questions", type=click.Choice(get_args(Questions)), help="How the later ones are picked.")
@click.option("--unlabelled", type=click.Choice(get_args(Unlabelled)), help="How to learn from files with no label.")
@click.option("--labels", type=_counts, metavar="N,N,...", help="Measure at these numbers of labels.")
@click.option("--repeats", type=click.IntRange(1, MAX_REPEATS), help="Runs to average.")
@click.option("--seed", type=click.IntRange(0), help="The seed of the first run.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Write CSV files and plots here.")
@click.option("--no-plot", is_flag=True, help="Write only the CSV files.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each point of a curve.")
def simulate(
    corpus: tuple[Path, ...],
    test: Path | None,
    batches: tuple[Path, ...],
    out: Path | None,
    no_plot: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Measure how quickly a method learns from labelled files.

    CORPUS holds one directory for each label, with mail, articles, text or HTML in it. Several are pooled.
    Without options, the daemon's own defaults are measured.
    """
    from itmd.lab.batch import load_experiment
    from itmd.lab.corpus import read_corpus
    from itmd.lab.results import rows, table
    from itmd.lab.running import Output, run_experiments

    overrides = {key: value for key, value in settings.items() if value is not None}
    experiments = [load_experiment(path, overrides) for path in batches or [None]]
    output = Output(out, not no_plot, experiments) if out else None
    with ProgressLine() as progress:
        progress("Reading the corpus", 0, 0)
        for experiment, curves in run_experiments(read_corpus(corpus, test, warn), experiments, output, progress):
            if as_json:
                for row in rows(experiment, curves):
                    emit(row)
            else:
                say(f"{experiment.title}: accuracy by number of labels", bold=True)
                for line in table(curves):
                    say(line)
