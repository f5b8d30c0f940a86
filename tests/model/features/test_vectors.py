import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfTransformer

from itmd.model.data import NO_IDS, Settings
from itmd.model.features.similarity import Index, nearest
from itmd.model.features.tfidf import Weighting
from itmd.model.features.vectors import BLOCK_WEIGHTS, Block, block_of, count_features, stack, term_of
from itmd.terms import Documents, Field, key_of, pack
from tests.support.topics import Topics


def counted(counts, **settings):
    vectors = count_features(Documents.unpack([pack(counts)]), Settings(**settings))
    keys = zip(term_of(vectors.features).tolist(), block_of(vectors.features).tolist(), strict=True)
    return {key: value for key, value in zip(keys, vectors.matrix.toarray()[0], strict=True) if value}


def measured(mail, keywords=NO_IDS, **settings):
    return Weighting.measure(np.arange(len(mail.packed)), mail.read, Settings(**settings), keywords)


def test_the_subject_counts_by_its_weight_and_again_on_its_own():
    counts, word = {Field.BODY: {"tax": 2}, Field.SUBJECT: {"tax": 1}}, key_of("tax")
    assert counted(counts, subject_weight=10) == {(word, Block.TEXT): 12, (word, Block.SUBJECT): 1}
    assert counted(counts, subject_weight=0) == {(word, Block.TEXT): 2}


@pytest.mark.parametrize(("weight", "total"), [(4, 5), (1, 2), (0, 1)])
def test_an_html_weight_replaces_the_plain_count(weight, total):
    counts = {Field.BODY: {"tax": 2}, Field.TITLE: {"tax": 1}}
    assert counted(counts, html_weights=(weight, 3, 2, 2)) == {(key_of("tax"), Block.TEXT): total}


def test_each_block_is_scikit_learns_tf_idf():
    mail = Topics().file(10)
    documents = mail.read(range(30))
    counts, vectors = count_features(documents, Settings()), measured(mail).vectors(documents, Settings())
    for block in (Block.TEXT, Block.SUBJECT, Block.SENDER):
        columns = block_of(counts.features) == block
        expected = TfidfTransformer().fit_transform(counts.matrix[:, columns].log1p()).toarray() * BLOCK_WEIGHTS[block]
        assert vectors.matrix[:, columns].toarray() == pytest.approx(expected, abs=1e-5)


def test_words_outside_the_limits_are_left_out_unless_they_are_keywords():
    mail = Topics()
    mail.add(0, counts={Field.BODY: {"often": 9, "some": 3, "once": 1, "named": 1}})
    limits = {"min_frequency": 2, "max_frequency": 5}
    weighting = measured(mail, np.array([key_of("named")]), **limits)
    new = {Field.BODY: dict.fromkeys(["often", "some", "once", "named", "new"], 1), Field.SENDER: {"from:a": 1}}
    used = weighting.vectors(Documents.unpack([pack(new)]), Settings(**limits)).compact()
    assert set(term_of(used.features)) == {key_of("some"), key_of("named"), key_of("from:a")}
    assert weighting.bans(np.array([key_of("once")]))
    assert not weighting.bans(np.array([key_of("some")]))


def test_vectors_made_apart_stack_to_those_made_together():
    mail = Topics().file(10)
    weighting = measured(mail)
    first, second, both = (weighting.vectors(mail.read(ids), Settings()) for ids in (range(3), range(3, 30), range(30)))
    assert stack([first, second]).over(both.features).toarray() == pytest.approx(both.matrix.toarray())


def test_the_index_gives_the_plain_products():
    mail = Topics().file(40)
    weighting = measured(mail)
    known, new = (weighting.vectors(documents, Settings()) for documents in (mail.read(range(120)), mail.fresh(7)))
    products = np.vstack([block for _, block in Index(known).products(new)])
    assert products == pytest.approx((new.over(known.features) @ known.matrix.T).toarray(), abs=1e-5)


def test_nearest_pads_with_zero():
    columns, values = nearest(np.array([[0.25, 0.5]], np.float32), 3)
    assert columns[0, :2].tolist() == [1, 0]
    assert values.tolist() == [[0.5, 0.25, 0]]
