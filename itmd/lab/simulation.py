"""A simulated user answers a student's questions from the corpus's labels, and the student is examined as it learns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from itmd.errors import InputError
from itmd.lab.batch import Method
from itmd.lab.corpus import Corpus
from itmd.lab.daemon_student import DaemonStudent
from itmd.lab.first_samples import first_samples
from itmd.lab.paper_student import PaperStudent
from itmd.model.data import Ids

USUAL_LABELS = (25, 50, 100, 200, 400)


class Student(Protocol):
    """A learner in a simulation. It knows files as rows of the corpus."""

    def start(self, seed: int) -> None:
        """Forget every label."""

    def ask(self, count: int) -> Ids:
        """Choose `count` files of the pool that have no label yet."""

    def learn(self, rows: Ids, labels: Ids) -> None: ...

    def guess(self, rows: Ids) -> Ids: ...


@dataclass(frozen=True)
class Measurement:
    seed: int
    labels: int
    accuracy: float


def checkpoints(corpus: Corpus, method: Method) -> Sequence[int]:
    """The numbers of labels at which accuracy is measured."""
    half = corpus.pool_size // 2
    counts = method.labels or sorted({min(count, half) for count in USUAL_LABELS})
    most = min(corpus.pool_size, len(corpus) - 1)  # something must be left to examine on
    if counts[-1] > most:
        raise InputError(f"The corpus is too small for {counts[-1]:,} labels. Set labels to at most {most:,}.")
    return counts


def simulate(corpus: Corpus, method: Method) -> Iterator[Measurement]:
    """Accuracy is on the test set, or without one on the files of the pool that have no label yet."""
    student: Student = PaperStudent(corpus, method) if method.from_papers else DaemonStudent(corpus, method)
    test_set = np.arange(corpus.pool_size, len(corpus))
    for seed in range(method.seed, method.seed + method.repeats):
        student.start(seed)
        labelled = np.zeros(corpus.pool_size, np.bool_)
        for target in checkpoints(corpus, method):
            while missing := target - int(labelled.sum()):
                if labelled.any():
                    rows = student.ask(min(missing, method.round_size or missing))
                elif method.first:
                    rows = first_samples(corpus, method, missing, np.random.default_rng(seed))
                else:
                    rows = student.ask(missing)
                labelled[rows] = True
                student.learn(rows, corpus.labels[rows])
            exam = test_set if len(test_set) else np.flatnonzero(~labelled)
            yield Measurement(seed, target, float(np.mean(student.guess(exam) == corpus.labels[exam])))
