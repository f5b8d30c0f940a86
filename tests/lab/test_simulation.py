from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from sklearn.naive_bayes import MultinomialNB

from itmd.errors import InputError
from itmd.lab import choices
from itmd.lab.batch import Method
from itmd.lab.corpus import read_corpus
from itmd.lab.daemon_student import DaemonStudent
from itmd.lab.first_samples import first_samples
from itmd.lab.knowledge import known_words, limited_counts
from itmd.lab.paper_student import PaperStudent
from itmd.lab.simulation import checkpoints, simulate
from itmd.model.questions import measures
from itmd.terms import key_of

BAYES = "paper-naive-bayes"
PAPERS_QUESTIONS = "random", "cm", "lw", "gmf", "committee"
METHODS = [
    *({"model": model} for model in get_args(choices.ModelName)),
    *({"questions": questions} for questions in get_args(choices.Questions)),
    *({"model": BAYES, "questions": questions} for questions in PAPERS_QUESTIONS),
    *({"model": "paper-boostexter", "questions": questions} for questions in PAPERS_QUESTIONS),
    *({"model": model, "first": first} for model in (BAYES, "blend") for first in get_args(choices.First)),
    *({"model": BAYES, "unlabelled": unlabelled} for unlabelled in get_args(choices.Unlabelled)),
    *({"model": model, "representative_words": 6} for model in (BAYES, "blend")),
]


@pytest.fixture(scope="module")
def corpus(pool, held_out):
    return read_corpus([pool], held_out, pytest.fail)


@pytest.mark.parametrize("settings", METHODS, ids=lambda settings: " ".join(map(str, settings.values())))
def test_every_method_learns_from_one_label_to_all(corpus, settings):
    first, _, last = simulate(corpus, Method(labels=(1, 8, 60), round_size=26, boosting_rounds=24, **settings))
    assert (first.labels, last.labels) == (1, 60)
    assert last.accuracy > 0.9
    if "representative_words" not in settings:
        assert first.accuracy == pytest.approx(1 / 3)


@pytest.mark.parametrize("model", [BAYES, "blend"])
def test_labels_that_say_nothing_of_the_text_cannot_be_learned(corpus, model):
    """Files of one label stay side by side, as on disk, so this fails if their order gives the label away."""
    rng = np.random.default_rng(0)
    noise = replace(corpus, documents=corpus.documents.take(rng.permutation(len(corpus))), pool_size=len(corpus))
    runs = simulate(noise, Method(model=model, labels=(36,), repeats=4))
    assert np.mean([run.accuracy for run in runs]) < 0.5


@pytest.mark.parametrize("model", [BAYES, "blend"])
def test_a_seed_decides_a_run(corpus, model):
    def runs(**settings):
        return list(simulate(corpus, Method(model=model, first="random", labels=(2, 3, 4), **settings)))

    three = runs(repeats=3)
    assert three[3:] == runs(repeats=2, seed=1)
    assert len({run.accuracy for run in three}) > 1


@pytest.mark.parametrize(("student", "model"), [(PaperStudent, BAYES), (DaemonStudent, "blend")])
def test_no_file_is_asked_about_twice_and_none_of_the_test_set(corpus, student, model):
    student, asked = student(corpus, Method(model=model, questions="gmf")), []
    student.start(0)
    for _ in range(4):
        rows = student.ask(10)
        student.learn(rows, corpus.labels[rows])
        asked += rows.tolist()
    assert len(set(asked)) == len(asked) == 40
    assert max(asked) < corpus.pool_size


@pytest.mark.parametrize(
    ("questions", "worth"), [("gmf", measures.group_membership), ("lw", lambda r: -measures.rank_variance(r))]
)
def test_questions_come_from_the_ranks_of_scikit_learns_posteriors(corpus, questions, worth):
    method = Method(model=BAYES, questions=questions)
    known, rest = np.arange(0, 60, 10), np.flatnonzero(np.arange(60) % 10)
    counts = limited_counts(corpus, method)[1]
    posteriors = MultinomialNB().fit(counts[known], corpus.labels[known]).predict_proba(counts[rest])
    student = PaperStudent(corpus, method)
    student.start(0)
    student.learn(known, corpus.labels[known])
    assert student.ask(1) == rest[worth(measures.ranks(posteriors)).argmax()]


def test_three_clusters_give_one_sample_of_each_topic(corpus):
    rows = first_samples(corpus, Method(first="k-means"), 3, np.random.default_rng(0))
    assert sorted(corpus.labels[rows]) == [0, 1, 2]


def test_known_words_belong_to_their_labels(corpus):
    assert known_words(corpus, Method(keywords={"sailing": ("Tide table",)})) == {1: (key_of("tide"), key_of("table"))}
    found = known_words(corpus, Method(representative_words=3))
    keys, counts = limited_counts(corpus, Method())
    assert sum(map(len, found.values())) == 3
    for label, words in found.items():
        assert set(corpus.labels[counts[:, np.flatnonzero(np.isin(keys, words))].nonzero()[0]]) == {label}


def test_the_usual_labels_fit_a_small_corpus(corpus):
    assert checkpoints(corpus, Method()) == [25, 30]


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"labels": (61,)}, "at most 60"),
        ({"min_frequency": 9999}, "No word"),
    ],
)
def test_settings_that_do_not_fit_the_corpus_are_named(corpus, settings, complaint):
    with pytest.raises(InputError, match=complaint):
        list(simulate(corpus, Method(model=BAYES, **settings)))
