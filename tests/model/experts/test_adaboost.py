import numpy as np
import pytest
from scipy import sparse

from itmd.model.experts import adaboost
from itmd.model.experts.adaboost import BoosTexter


def textbook(presence, labels, rounds, uses, weights):
    """AdaBoost.MH one word at a time, straight from the equations. Returns the words and the training scores."""
    signs = np.where(labels, 1, -1)
    distribution = np.outer(weights, np.ones(labels.shape[1]))
    words, scores = [], np.zeros(labels.shape)
    for _ in range(rounds):
        distribution /= distribution.sum()
        stumps = []
        for word in range(presence.shape[1]):
            sides = ~presence[:, word], presence[:, word]
            plus, minus = (np.array([(distribution * (signs == b))[side].sum(0) for side in sides]) for b in (1, -1))
            if words.count(word) < uses:
                votes = np.log((plus + 1 / labels.size) / (minus + 1 / labels.size)) / 2
                stumps.append((2 * np.sqrt(plus * minus).sum(), word, votes[presence[:, word].astype(int)]))
        _, word, hypothesis = min(stumps)
        words.append(word)
        scores += hypothesis
        distribution *= np.exp(-signs * hypothesis)
    return words, scores


@pytest.mark.parametrize("uses", [1, 3])
@pytest.mark.parametrize("weighted", [False, True])
def test_agrees_with_the_equations(uses, weighted, monkeypatch):
    monkeypatch.setattr(adaboost, "BLOCK_CELLS", 28)
    rng = np.random.default_rng(uses)
    counts, labels = rng.poisson(0.4, (60, 30)), rng.random((60, 4)) < 0.35
    weights = rng.uniform(0.1, 3, 60) if weighted else np.ones(60)
    model = BoosTexter.train(sparse.csr_array(counts), labels, 25, uses, weights if weighted else None)
    words, scores = textbook(counts > 0, labels, 25, uses, weights)
    assert model.words.tolist() == words
    assert model.scores(sparse.csr_array(counts)) == pytest.approx(scores)


def test_a_short_shortlist_still_finds_every_folders_word_and_gives_several_labels():
    presence = np.random.default_rng(0).random((300, 200)) < 0.3
    labels = presence[:, [7, 50, 120, 199]]
    model = BoosTexter.train(sparse.csr_array(presence), labels, 12, shortlist=2)
    assert len(set(model.words)) == 12
    assert ((model.scores(sparse.csr_array(presence)) > 0) == labels).all()


def test_stops_when_the_words_run_out():
    model = BoosTexter.train(sparse.csr_array([[1, 0, 0], [0, 0, 1]]), np.eye(2, dtype=bool), 50)
    assert sorted(model.words) == [0, 2]


@pytest.mark.parametrize(("messages", "rounds"), [(0, 5), (3, 0)])
def test_an_untrained_model_has_no_opinion(messages, rounds):
    model = BoosTexter.train(sparse.csr_array(np.ones((messages, 4))), np.ones((messages, 2), bool), rounds)
    assert model.scores(sparse.csr_array(np.ones((1, 4)))).tolist() == [[0, 0]]
