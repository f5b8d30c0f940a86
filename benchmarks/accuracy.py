"""The accuracy of itmd's models beside ifile and scikit-learn's linear SVM, on the same mail.

    python benchmarks/accuracy.py enron/* 20news

A corpus with the directories train and test is learned from one and measured on the other. Any other is a mailbox with
one directory for each folder: in the order of their Date, 100 messages are predicted, then learned, and so on.
"""

from __future__ import annotations

import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import click
import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.svm import LinearSVC

from itmd.errors import ItmdError
from itmd.lab.batch import Method
from itmd.lab.choices import DaemonModel
from itmd.lab.corpus import Corpus, read_corpus
from itmd.lab.daemon_student import FIRST_FOLDER
from itmd.lab.paper_student import PaperStudent
from itmd.message.counting import words
from itmd.message.documents import read_document
from itmd.message.parse import parse
from itmd.model.data import Basis, Floats, Ids, Labels, Pool, Settings, TrainingData
from itmd.model.learner import Learner
from itmd.terms import key_of

BATCH = 100
FILES_PER_COMMAND = 1000


@dataclass(frozen=True)
class Task:
    corpus: Corpus
    times: Floats
    batches: list[Ids]  # rows of the corpus; each but the first is predicted from all before it

    def steps(self) -> Iterator[tuple[Ids, Ids, Ids]]:
        """All rows that are known, those of them that are new, and the rows to predict."""
        for index in range(1, len(self.batches)):
            yield np.concatenate(self.batches[:index]), self.batches[index - 1], self.batches[index]


def load(path: Path) -> Task:
    if (path / "train").is_dir() and (path / "test").is_dir():
        corpus = read_corpus([path / "train"], path / "test", print)
        order = np.random.default_rng(0).permutation(corpus.pool_size)
        test = np.arange(corpus.pool_size, len(corpus))
        times = np.concatenate([np.argsort(order), np.full(len(test), corpus.pool_size)]).astype(float)
        return Task(corpus, times, [order, test])
    corpus = read_corpus([path], None, print)
    if len(corpus) <= BATCH:
        raise ItmdError(f"{path} is too small to replay. Give a mailbox with more than {BATCH} messages.")
    times = np.array([parse(read_document(file)).date or 0.0 for file in corpus.paths])
    order = np.lexsort(([file.name for file in corpus.paths], times))
    return Task(corpus, times, np.split(order, range(BATCH, len(order), BATCH)))


def daemon(model: str, task: Task) -> Iterator[Ids]:
    corpus, settings, learner = task.corpus, Settings(model=model), None
    order, nothing = np.concatenate(task.batches), np.empty(0, np.int64)
    pool = Pool(nothing, nothing.astype(float), nothing.astype(bool), nothing, nothing.astype(bool))
    names = {FIRST_FOLDER + at: tuple(map(key_of, words(name))) for at, name in enumerate(corpus.folders)}
    for known, _, coming in task.steps():
        # An id is a place in the order of time, since a row of the corpus gives the label away.
        ids, folders = np.arange(len(known)), FIRST_FOLDER + corpus.labels[known]
        labels = Labels(ids, folders, np.full(len(known), Basis.MOVED), task.times[known])
        training_data = TrainingData(labels, pool, lambda wanted: corpus.documents.take(order[wanted]), names=names)
        learner = learner and learner.updated(training_data)
        if learner is None or learner.stale:
            learner = Learner.build(training_data, settings, learner)
        yield learner.predict(corpus.documents.take(coming), times=task.times[coming]).folders[:, 0] - FIRST_FOLDER


def paper_naive_bayes(task: Task) -> Iterator[Ids]:
    """The paper's Naive Bayes with its subject weight, but not its frequency limits, which are for one corpus."""
    student = PaperStudent(task.corpus, Method(model="paper-naive-bayes", subject_weight=10))
    student.start(0)
    for _, new, coming in task.steps():
        student.learn(new, task.corpus.labels[new])
        yield student.guess(coming)


def linear_svm(task: Task) -> Iterator[Ids]:
    """On log-scaled tf-idf of whole files, headers included. All else is scikit-learn's default."""
    counts = CountVectorizer(input="filename", encoding="latin-1").fit_transform(task.corpus.paths)
    for known, _, coming in task.steps():
        labels, seen = task.corpus.labels[known], counts[:, np.unique(counts[known].indices)]
        if len(set(labels)) == 1:
            yield np.full(len(coming), labels[0])
            continue
        tfidf = TfidfTransformer(sublinear_tf=True).fit(seen[known])
        yield LinearSVC(random_state=0).fit(tfidf.transform(seen[known]), labels).predict(tfidf.transform(seen[coming]))


def ifile(task: Task) -> Iterator[Ids]:
    """ifile with its defaults."""
    with TemporaryDirectory() as scratch:

        def run(rows: Ids, *options: str) -> Iterator[bytes]:
            for start in range(0, len(rows), FILES_PER_COMMAND):
                files = [task.corpus.paths[row].absolute() for row in rows[start : start + FILES_PER_COMMAND]]
                command = ["ifile", f"--db-file={scratch}/idata", "--verbosity=0", *options, *files]
                yield from subprocess.run(command, check=True, capture_output=True).stdout.splitlines()

        for _, new, coming in task.steps():
            for label in np.unique(task.corpus.labels[new]):
                list(run(new[task.corpus.labels[new] == label], f"--insert={label}"))
            yield np.array([int(line.split()[-1]) for line in run(coming, "--query", "--concise")])


SYSTEMS: dict[str, Callable[[Task], Iterator[Ids]]] = {
    **{model: partial(daemon, model) for model in get_args(DaemonModel)},
    "paper-naive-bayes": paper_naive_bayes,
    "linear-svm": linear_svm,
    "ifile": ifile,
}


def accuracy(system: str, task: Task) -> float:
    guesses = np.concatenate(list(SYSTEMS[system](task)))
    return float(np.mean(guesses == task.corpus.labels[np.concatenate(task.batches[1:])]))


@click.command(help=__doc__)
@click.argument("corpora", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", multiple=True, type=click.Choice(list(SYSTEMS)), help="Measure just these.")
def main(corpora: tuple[Path, ...], only: tuple[str, ...]) -> None:
    systems = only or tuple(SYSTEMS)
    if "ifile" in systems and not shutil.which("ifile"):
        raise click.ClickException("ifile is not installed. Install it, or name the others with --only.")
    try:
        tasks = [load(path) for path in corpora]
    except ItmdError as error:
        raise click.ClickException(str(error)) from error
    mailboxes = np.array([task.corpus.pool_size == len(task.corpus) for task in tasks])
    columns = [path.resolve().name for path in corpora] + ["mean of mailboxes"] * int(mailboxes.sum() > 1)
    print("| |", " | ".join(columns), "|\n|---" + "|---" * len(columns) + "|")
    for system in systems:
        figures = [accuracy(system, task) for task in tasks]
        if mailboxes.sum() > 1:
            figures.append(np.mean(figures, where=mailboxes))
        print(f"| {system} |", " | ".join(f"{figure:.3f}" for figure in figures), "|", flush=True)


if __name__ == "__main__":
    main()
