from collections import Counter

import numpy as np
import pytest

from itmd.model.data import STAYS, Basis, Purpose, Settings
from itmd.model.learner import Learner
from itmd.model.questions.choose import choose_questions
from itmd.model.replay import replay
from itmd.terms import Field, key_of
from tests.support.topics import NO_OUTCOMES, Topics

TOPICS = range(1, 7)


def answer(mail, rounds, settings=None, folder_of=None):
    learner, asked = Learner.build(mail.training_data(), settings or Settings()), []
    for count in rounds:
        questions = choose_questions(learner, NO_OUTCOMES, count, len(asked))
        assert len(questions) == count
        for question in questions:
            mail.label(question.message, (folder_of or mail.topic.__getitem__)(question.message), Basis.ANSWERED)
        asked += questions
        learner = learner.updated(mail.training_data())
    return learner, asked


def test_typical_messages_say_what_they_stand_for():
    mail = Topics().pile(100, TOPICS)
    _, asked = answer(mail, [100])
    assert {question.purpose for question in asked} == {Purpose.TYPICAL}
    # Each message once, but for a cluster or two whose centre resembles another question.
    assert 570 <= sum(question.stands_for for question in asked) <= 600
    assert asked[0].stands_for == max(question.stands_for for question in asked)


def test_a_cluster_is_named_by_words_that_set_it_apart():
    mail = Topics().pile(40, TOPICS)
    for _ in range(8):
        mail.add(9, counts=mail.counts(9, "apollo", "the") | {Field.SENDER: {"from:ann@example.org": 1}})
    for _ in range(40):
        mail.add(1, counts=mail.counts(1, "the"))
    terms = {key for question in answer(mail, [58])[1] for key in question.cluster_terms}
    assert key_of("apollo") in terms
    assert not terms & {key_of("the"), key_of("c1"), key_of("from:ann@example.org")}


def test_the_first_questions_reach_every_kind_and_every_big_list():
    mail, traits = Topics(), {}
    for topic, count, kind in [(1, 200, "list"), (2, 8, "list"), (3, 100, "receipt"), (3, 3, "booking")]:
        listed = {Field.LIST: {f"list:{topic}": 1}} if kind == "list" else {}
        for _ in range(count):
            traits[mail.add(topic, counts=mail.counts(topic) | listed | {Field.KIND: {f"kind:{kind}": 1}})] = (
                topic,
                kind,
            )
    assert {traits[question.message] for question in answer(mail, [4])[1]} == set(traits.values())


def test_spot_checks_go_to_the_clusters_with_the_fewest_answers():
    mail = Topics().pile(100, TOPICS)
    learner, asked = answer(mail, [20] * 4)
    clusters = learner.snapshot.embedding.cluster[[question.message for question in asked]]
    assert len(set(clusters)) == len(asked)


def test_one_at_a_time_asks_the_same_as_one_round():
    together, singly = (answer(Topics().pile(50, TOPICS), rounds)[1] for rounds in ([12], [1] * 12))
    assert together == singly


def test_the_pool_makes_few_answers_go_further():
    accuracy = {}
    for model in ("blend", "naive-bayes"):
        mail = Topics(topical=6).pile(150, TOPICS)
        learner, _ = answer(mail, [25], Settings(model=model))
        accuracy[model] = np.mean([learner.predict(mail.fresh(topic, 40)).folders[:, 0] == topic for topic in TOPICS])
    assert accuracy["blend"] > max(0.9, accuracy["naive-bayes"] + 0.1)


@pytest.mark.parametrize("backlog", [True, False])
def test_answers_alone_open_the_gate(backlog):
    mail = Topics().pile(100, TOPICS)
    learner, asked = answer(mail, [20] * 4)
    gate, made = learner.gate(NO_OUTCOMES, backlog), learner.predict(mail.fresh(3))
    assert Counter(question.purpose for question in asked)[Purpose.SPOT_CHECK] == 10
    assert gate.sure(made).mean() >= 0.8
    assert (made.folders[:, 0] == 3).all()


def test_answers_that_follow_no_pattern_keep_it_shut():
    mail = Topics().pile(100, TOPICS)
    learner, _ = answer(mail, [20] * 5, folder_of=lambda message: int(mail.rng.integers(1, 4)))
    assert learner.gate(NO_OUTCOMES, backlog=True).paused


@pytest.mark.parametrize("model", ["blend", "boostexter"])
@pytest.mark.parametrize("strategy", ["gmf-diverse", "gmf", "lw", "cm", "committee", "margin", "random"])
def test_every_strategy_asks_as_many_as_wanted_and_only_what_may_be_asked(strategy, model):
    mail = Topics().file(110).pile(10)
    training_data = mail.training_data()
    training_data.pool.askable[::2] = False
    learner = Learner.build(training_data, Settings(model=model, questions=strategy, boosting_rounds=10))
    for count in (1, 7, 40):
        asked = [question.message for question in choose_questions(learner, NO_OUTCOMES, count, 0)]
        assert len(set(asked)) == len(asked) == min(count, 15)
        assert set(asked) <= set(training_data.pool.message[1::2])


@pytest.mark.parametrize("strategy", ["gmf-diverse", "gmf", "margin"])
def test_it_asks_about_mail_between_two_folders(strategy):
    mail = Topics().file(110).pile(30)
    between = {
        mail.add(0, counts={Field.BODY: mail.counts(1)[Field.BODY] + mail.counts(2)[Field.BODY]}) for _ in range(20)
    }
    asked = choose_questions(Learner.build(mail.training_data(), Settings(questions=strategy)), NO_OUTCOMES, 5, 0)
    assert sum(question.message in between for question in asked) >= 3


def test_the_first_questions_to_a_filer_are_confident_conflicts():
    mail = Topics()
    for number, topic in enumerate([1, 2, 9] * 80):
        mail.add(topic, *((STAYS, Basis.LEFT) if topic == 9 or number % 4 == 0 else (topic,)))
    outcomes = mail.outcomes(*replay(Learner.build(mail.training_data(), Settings())))
    asked = choose_questions(Learner.build(mail.training_data(), Settings()), outcomes, 5, 0)
    assert {question.purpose for question in asked} == {Purpose.CONFLICT}
    assert 9 not in [mail.topic[question.message] for question in asked]


def test_some_questions_audit_what_was_filed():
    mail = Topics().file(110).pile(20)
    mail.filed_in = {mail.add(1): 1 for _ in range(20)}
    asked = choose_questions(Learner.build(mail.training_data(), Settings()), NO_OUTCOMES, 16, 0)
    assert [question.purpose for question in asked if question.message in mail.filed_in] == [Purpose.AUDIT] * 2
