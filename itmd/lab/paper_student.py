"""The papers' methods in their literal form, on a bag of words."""

from __future__ import annotations

from itertools import chain

import numpy as np
from scipy import sparse

from itmd.lab.batch import Method
from itmd.lab.corpus import Corpus
from itmd.lab.knowledge import known_words, limited_counts
from itmd.lab.papers import self_training
from itmd.lab.papers.keywords import weigh_keywords
from itmd.lab.papers.multinomial import Multinomial
from itmd.model.data import Floats, Ids
from itmd.model.experts.adaboost import BoosTexter
from itmd.model.odds import log_odds
from itmd.model.questions import measures


class PaperStudent:
    def __init__(self, corpus: Corpus, method: Method) -> None:
        self._method = method
        self._pool = np.arange(corpus.pool_size)
        keys, counts = limited_counts(corpus, method)
        keywords = np.flatnonzero(np.isin(keys, list(chain(*known_words(corpus, method).values()))))
        self._counts = weigh_keywords(counts, keywords, method.keyword_weight)

    def start(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self._labelled = self._labels = np.empty(0, np.int64)
        self._unlabelled = self._rng.permutation(self._pool)  # so that ties don't go to the first label

    def ask(self, count: int) -> Ids:
        if self._method.questions in (None, "random") or not len(self._labelled):
            return self._unlabelled[:count]
        return self._unlabelled[np.argsort(-self._worth_asking(), kind="stable")[:count]]

    def learn(self, rows: Ids, labels: Ids) -> None:
        self._labelled, self._labels = np.append(self._labelled, rows), np.append(self._labels, labels)
        self._unlabelled = self._unlabelled[~np.isin(self._unlabelled, rows)]
        self._folders = np.unique(self._labels)
        self._memberships = self._labels[:, None] == self._folders
        self._bayes = Multinomial.train(self._counts[self._labelled], self._memberships.astype(np.float64))
        self._booster: BoosTexter | None = None

    def guess(self, rows: Ids) -> Ids:
        model = self._boosted() if self._method.model == "paper-boostexter" else self._self_trained()
        return np.asarray(self._folders[model.scores(self._counts[rows]).argmax(axis=1)])

    def _boosted(self) -> BoosTexter:
        self._booster = self._booster or BoosTexter.train(
            self._counts[self._labelled], self._memberships, self._method.boosting_rounds, self._method.uses_per_word
        )
        return self._booster

    def _self_trained(self) -> Multinomial:
        """Guesses use the unlabelled files, but questions don't (Bhutani, section 3.4)."""
        method, count = self._method, self._method.unlabelled_count
        if method.unlabelled == "none" or not count or not len(self._unlabelled):
            return self._bayes
        if method.unlabelled == "em":
            sample = self._counts[self._unlabelled[:count]]
            return self_training.expectation_maximisation(self._bayes, sample, method.em_weight)
        if method.unlabelled == "sfe":
            return self_training.frequency_estimate(self._bayes, self._counts[self._unlabelled[:count]])
        trust = self_training.highest_score if method.unlabelled == "hs" else self_training.highest_variance
        return self_training.self_train(self._bayes, self._counts[self._unlabelled], count, trust)

    def _worth_asking(self) -> Floats:
        documents = self._counts[self._unlabelled]
        if self._method.questions == "committee":
            counts = sparse.csr_array(self._bayes.word_counts.T)
            return measures.committee_disagreement(counts, self._bayes.log_prior(), documents, self._rng)
        if self._method.questions == "cm":
            return measures.combined_models(self._bayes_ranks(documents), self._boosted_ranks(documents))
        rank = self._boosted_ranks if self._method.model == "paper-boostexter" else self._bayes_ranks
        if self._method.questions == "lw":
            return -measures.rank_variance(rank(documents))
        return measures.group_membership(rank(documents))

    def _bayes_ranks(self, documents: sparse.csr_array) -> Floats:
        return measures.ranks(log_odds(self._bayes.scores(documents)))

    def _boosted_ranks(self, documents: sparse.csr_array) -> Floats:
        return measures.ranks(self._boosted().scores(documents))
