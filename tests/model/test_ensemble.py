from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest

from itmd.model import ensemble
from itmd.model.cross_validation import cross_validate
from itmd.model.data import Basis, Ids, Settings
from itmd.model.gate.features import GateFeature
from itmd.model.learner import Learner, signature
from itmd.model.replay import replay
from itmd.terms import Documents, Field, key_of, pack
from tests.support.topics import Topics


@dataclass(frozen=True)
class Contrarian:
    """A whole expert, as a newcomer would add it. It puts everything in the folder with the fewest labels."""

    name: ClassVar[str] = "contrarian"
    lag: ClassVar[int] = 0

    sizes: Ids

    @classmethod
    def fit(cls, training, previous):
        return cls(np.sum(training.labels.folder[:, None] == training.folders, axis=0))

    def scores(self, vectors, examples):
        return np.tile(np.float32(30) * (self.sizes == self.sizes.min()), (len(vectors), 1))

    def contributions(self, vector, examples):
        return np.zeros((len(self.sizes), len(vector.features)))


def test_a_new_expert_takes_one_class_and_one_line(monkeypatch):
    mail, before = Topics().file(30, [1, 2]).file(3, [3]), signature(Settings())
    monkeypatch.setitem(ensemble.MODELS, "blend", (*ensemble.MODELS["blend"], Contrarian))
    built = Learner.build(mail.training_data(), Settings())
    learner = Learner.from_arrays(built.to_arrays(), Settings()).updated(mail.file(1, [1]).training_data())
    assert (learner.assess(learner.vectors(np.arange(9)), None)[1].argmax(axis=1) == 2).all()
    assert learner.explain(mail.fresh(1, 1), 1)
    assert signature(Settings()) != before


def test_the_replay_and_cross_validation_guess_with_the_experts_that_file(monkeypatch):
    mail = Topics().file(30, [1, 2]).file(2, [3]).file(10, [1, 2])
    for _ in range(20):
        for topic in (1, 2):
            mail.add(topic, topic, Basis.ANSWERED)

    def belief_in_the_smallest_folder():
        learner = Learner.build(mail.training_data(), Settings())
        _, held_out = cross_validate(learner.snapshot, learner.vectoriser)
        ids, replayed = replay(learner)
        latest = replayed.take(ids >= np.sort(ids)[-10])
        return [
            (made.features[:, GateFeature.ODDS] * np.where(made.folders[:, 0] == 3, 1, -1)).mean()
            for made in (latest, held_out)
        ]

    assert max(belief_in_the_smallest_folder()) < 0
    monkeypatch.setitem(ensemble.MODELS, "blend", (*ensemble.MODELS["blend"], Contrarian))
    assert min(belief_in_the_smallest_folder()) > 0


@pytest.mark.parametrize("model", ["blend", "naive-bayes"])
def test_an_accepted_label_loses_to_one_given_by_hand(model):
    for accepted, by_hand in ((1, 2), (2, 1)):
        mail = Topics().file(20)
        bill = mail.counts(4)
        for _ in range(2):
            mail.add(4, by_hand, Basis.ANSWERED, bill)
            last = mail.add(4, accepted, Basis.ACCEPTED, bill)
        made = Learner.build(mail.training_data(), Settings(model=model)).predict(mail.read([last]))
        assert made.folders[0, 0] == by_hand


def test_a_folders_name_in_the_message_breaks_a_tie():
    mail = Topics()
    form = mail.counts(1)
    for folder in [1, 2] * 30:
        mail.add(1, folder, counts=form)
    mail.names = {1: (key_of("garden"),), 2: (key_of("tax"),)}
    named = [pack(form | {Field.BODY: form[Field.BODY] | {word: 1}}) for word in ("garden", "tax")]
    made = Learner.build(mail.training_data(), Settings()).predict(Documents.unpack(named))
    assert made.folders[:, 0].tolist() == [1, 2]
