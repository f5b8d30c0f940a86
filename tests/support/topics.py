"""Invented term counts and outcomes, for testing the model without a mailbox."""

from collections import Counter

import numpy as np

from itmd.model.data import NO_FOLDER, STAYS, Basis, Labels, Outcomes, Pool, Predictions, Purpose, TrainingData
from itmd.model.gate.features import GateFeature
from itmd.terms import Documents, Field, pack

HOUR = 3600.0  # between two messages


class Topics:
    """Messages about numbered topics. A topic's words are `t3w0`, `t3w1` and so on; all share the words `c0`..."""

    def __init__(self, seed=0, topical=12):
        self.rng, self.topical = np.random.default_rng(seed), topical
        self.packed, self.topic = [], []
        self.labels = {}  # (message, folder): basis
        self.filed_in, self.keywords, self.names = {}, {}, {}
        self.arrived = set()  # the messages that came as new mail

    def counts(self, topic, *extra):
        words = [f"t{topic}w{n}" for n in self.rng.integers(40, size=self.topical)]
        words += [f"c{n}" for n in self.rng.zipf(1.3, 30) % 500]
        sender = {f"from:{self.rng.integers(30)}@example.org": 1}
        return {Field.BODY: Counter([*words, *extra]), Field.SUBJECT: Counter(words[:2]), Field.SENDER: sender}

    def add(self, topic, folder=None, basis=Basis.FOUND, counts=None):
        self.packed.append(pack(self.counts(topic) if counts is None else counts))
        self.topic.append(topic)
        if folder is not None:
            self.labels[len(self.packed) - 1, folder] = basis
        return len(self.packed) - 1

    def file(self, each, topics=(1, 2, 3)):
        for topic in list(topics) * each:
            self.add(topic, topic)
        return self

    def pile(self, each, topics=(1, 2, 3)):
        for topic in list(topics) * each:
            self.add(topic)
        return self

    def label(self, message, folder, basis=Basis.MOVED):
        self.labels = {pair: known for pair, known in self.labels.items() if pair[0] != message}
        self.labels[message, folder] = basis

    def fresh(self, topic, count=20, *extra):
        return Documents.unpack([pack(self.counts(topic, *extra)) for _ in range(count)])

    def read(self, ids):
        return Documents.unpack([self.packed[message] for message in ids])

    def training_data(self):
        rows = np.array([(*pair, basis) for pair, basis in sorted(self.labels.items())], np.int64).reshape(-1, 3)
        labels = Labels(*rows.T, rows[:, 0] * HOUR)
        pool = np.setdiff1d(np.arange(len(self.packed)), labels.strong().message)
        filed_in = np.array([self.filed_in.get(message, NO_FOLDER) for message in pool], np.int64)
        unlabelled = Pool(pool, pool * HOUR, np.ones(len(pool), bool), filed_in, np.isin(pool, list(self.arrived)))
        return TrainingData(labels, unlabelled, self.read, self.keywords, self.names)

    def outcomes(self, ids, made):
        known = {message: (folder, basis) for (message, folder), basis in self.labels.items()}
        truth, basis = np.array([known[message] for message in ids], np.int64).reshape(-1, 2).T
        return Outcomes(ids, made.folders[:, 0], made.features, truth, basis, 0 * ids, np.zeros(len(ids), bool))


def guesses(odds, folder=1):
    """Predictions whose features are as strong as these log-odds of the blend."""
    odds = np.asarray(odds, float)
    features = np.zeros((len(odds), len(GateFeature)), np.float32)
    features[:, GateFeature.ODDS] = odds
    features[:, GateFeature.WHICH_FOLDER] = 0.6 * odds - 1
    features[:, GateFeature.ANY_FOLDER] = 5
    features[:, GateFeature.VOTE] = np.clip(odds / 8, 0, 1)
    features[:, GateFeature.NEAREST_SAME] = 0.5
    return Predictions(np.broadcast_to(folder, len(odds))[:, None], np.ones((len(odds), 1)), features)


def judged(made, right, basis=Basis.MOVED, purpose=Purpose.NONE, was_left=False, otherwise=99):
    """Outcomes of these predictions. Where they were not right, the truth is `otherwise`."""
    guess = made.folders[:, 0]
    columns = (np.broadcast_to(value, len(guess)) for value in (basis, purpose, was_left))
    return Outcomes(np.arange(len(guess)), guess, made.features, np.where(right, guess, otherwise), *columns)


def left(made):
    return judged(made, False, Basis.LEFT, otherwise=STAYS)


NO_OUTCOMES = Outcomes(
    *np.empty((2, 0), np.int64), np.empty((0, 0), np.float32), *np.empty((3, 0), np.int64), np.empty(0, bool)
)
