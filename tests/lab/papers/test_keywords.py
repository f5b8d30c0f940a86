import numpy as np
import pytest
from scipy import sparse

from itmd.lab.papers.keywords import representative_words, representativeness, weigh_keywords


def test_a_keyword_counts_more_in_every_message():
    weighed = weigh_keywords(sparse.csr_array([[1, 2, 0], [4, 0, 3]]), np.array([0, 2, 2]), 2.5)
    assert weighed.toarray().tolist() == [[2.5, 2, 0], [10, 0, 7.5]]


def test_a_score_is_the_frequency_rank_plus_the_share_of_the_best_folder():
    word_counts = np.array([[50.0, 50], [0, 0], [1, 9], [3, 0], [15, 5]])
    assert representativeness(word_counts) == pytest.approx([1 + 0.5, 0, 0.5 + 0.9, 0.25 + 1, 0.75 + 0.75])


def test_only_frequent_words_are_representative():
    word_counts = np.array([[8.0, 0]] + [[1, 1]] * 6 + [[500, 500], [10, 10], [1, 99]])
    assert representative_words(word_counts, 5).tolist() == [9, 7, 8]
    assert representative_words(word_counts, 1).tolist() == [9]
