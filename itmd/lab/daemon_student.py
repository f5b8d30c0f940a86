"""The daemon's own learner and questions, on a corpus that stands for an inbox with no folders."""

from __future__ import annotations

import numpy as np
from msgspec import structs

from itmd.lab.batch import Method
from itmd.lab.corpus import Corpus
from itmd.lab.knowledge import known_words
from itmd.model.data import NO_FOLDER, STAYS, Basis, Ids, Labels, Outcomes, Pool, Purpose, Settings, TrainingData
from itmd.model.gate.features import GateFeature
from itmd.model.learner import Learner
from itmd.model.questions.choose import choose_questions

FIRST_FOLDER = STAYS + 1  # the id of label 0


class DaemonStudent:
    """The daemon's learner. A message's id and time are its place in a shuffle, or they would give labels away."""

    def __init__(self, corpus: Corpus, method: Method) -> None:
        self._corpus = corpus
        self._keywords = {FIRST_FOLDER + label: keys for label, keys in known_words(corpus, method).items()}
        self._settings = Settings(
            model=method.model,
            subject_weight=method.subject_weight,
            html_weights=structs.astuple(method.html_weights),
            questions=method.questions or Settings.questions,
            min_frequency=method.min_frequency,
            max_frequency=method.max_frequency,
            max_words=method.max_words,
            boosting_rounds=method.boosting_rounds,
        )

    def start(self, seed: int) -> None:
        size = self._corpus.pool_size
        self._rng = np.random.default_rng(seed)
        self._row_of = np.append(self._rng.permutation(size), np.arange(size, len(self._corpus)))
        self._id_of = np.argsort(self._row_of)
        self._folder, self._guess = np.full(size, NO_FOLDER), np.full(size, NO_FOLDER)
        self._purpose = np.full(size, Purpose.NONE)
        self._features = np.zeros((size, len(GateFeature)), np.float32)
        self._learner = Learner.build(self._training_data(), self._settings)

    def ask(self, count: int) -> Ids:
        questions = choose_questions(self._learner, self._outcomes(), count, int(self._rng.integers(2**31)))
        asked = [question.message for question in questions]
        self._purpose[asked] = [question.purpose for question in questions]
        return self._row_of[asked]

    def learn(self, rows: Ids, labels: Ids) -> None:
        ids = self._id_of[rows]
        before = self._learner.predict(self._corpus.documents.take(rows), ids)
        self._guess[ids], self._features[ids] = before.folders[:, 0], before.features
        self._folder[ids] = FIRST_FOLDER + labels
        training_data = self._training_data()
        self._learner = self._learner.updated(training_data)
        if self._learner.stale:
            self._learner = Learner.build(training_data, self._settings, self._learner)

    def guess(self, rows: Ids) -> Ids:
        return self._learner.predict(self._corpus.documents.take(rows), self._id_of[rows]).folders[:, 0] - FIRST_FOLDER

    def _training_data(self) -> TrainingData:
        answered, waiting = np.flatnonzero(self._folder != NO_FOLDER), np.flatnonzero(self._folder == NO_FOLDER)
        return TrainingData(
            Labels(answered, self._folder[answered], np.full(len(answered), Basis.ANSWERED), answered.astype(float)),
            Pool(
                waiting,
                waiting.astype(float),
                np.ones(len(waiting), np.bool_),
                np.full(len(waiting), NO_FOLDER),
                np.zeros(len(waiting), np.bool_),
            ),
            lambda ids: self._corpus.documents.take(self._row_of[ids]),
            self._keywords,
        )

    def _outcomes(self) -> Outcomes:
        ids = np.flatnonzero(self._folder != NO_FOLDER)
        return Outcomes(
            message=ids,
            guess=self._guess[ids],
            features=self._features[ids],
            truth=self._folder[ids],
            basis=np.full(len(ids), Basis.ANSWERED),
            purpose=self._purpose[ids],
            was_left=np.zeros(len(ids), np.bool_),
        )
