"""Fits the experts, and turns their scores into a guess for each message. Every model is made by `fit`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from itmd.model import overrides
from itmd.model.data import NO_FOLDER, STAYS, Floats, Ids, Labels, Mask, Predictions, Settings, Singles
from itmd.model.experts.base import Expert, Training
from itmd.model.experts.boostexter import Booster
from itmd.model.experts.naive_bayes import NaiveBayes
from itmd.model.experts.ridge import Ridge
from itmd.model.features.recent import RecentExamples
from itmd.model.features.vectors import Vectors
from itmd.model.gate.features import GateFeature, gate_features
from itmd.model.odds import log_odds, posteriors
from itmd.model.ranking import weights
from itmd.model.ranking.history import FolderUse, Names, Precedents
from itmd.model.ranking.neighbours import MessageBatch, Neighbours, compare_with_unchecked
from itmd.model.unlabelled.embedding import Embedding
from itmd.model.unlabelled.pseudo_labels import SelfTrainedBayes, trust_in_pool
from itmd.model.vectoriser import Vectoriser
from itmd.process import taking_turns

MODELS: dict[str, tuple[type[Expert], ...]] = {
    "blend": (SelfTrainedBayes, Ridge),
    "naive-bayes": (NaiveBayes,),
    "boostexter": (Booster,),
}

CANDIDATES = 6
SUGGESTIONS = 4
MAX_ODDS = 12  # log-odds beyond this say nothing more
FITTED_LABELS = 4500  # in a bigger mailbox than the ranker has seen, the blend has more and more of the say
_NEVER = -50  # as log-odds

E = TypeVar("E", bound=Expert)


@dataclass(frozen=True)
class Shortlist:
    """The blend's best folders for some messages, described for the ranker. Arrays are messages by candidates."""

    folders: Ids  # padded with NO_FOLDER
    is_learned: Mask  # not padding, nor a folder that has only keywords
    features: dict[str, Singles]
    overrides: Floats
    beliefs: Floats  # the blend's, in all of the classifier's folders


@dataclass(frozen=True)
class Classifier:
    labels: Labels
    folders: Ids  # the columns of all scores: those with labels or keywords, perhaps STAYS
    sizes: Ids  # how many strong labels each has
    examples: RecentExamples
    experts: tuple[Expert, ...]
    keywords: Mapping[int, tuple[int, ...]]
    names: Mapping[int, tuple[int, ...]]
    pool_trust: float

    def expert(self, kind: type[E]) -> E | None:
        return next((expert for expert in self.experts if isinstance(expert, kind)), None)

    @taking_turns()
    def shortlist(self, batch: MessageBatch, unchecked: MessageBatch, settings: Settings) -> Shortlist:
        """Blend the experts' scores, and describe the best folders. `unchecked` is new mail that has no label yet."""
        shape, vectors, known = (len(batch), CANDIDATES), batch.vectors, self.examples.strong
        by_keywords = overrides.by_keywords(vectors, self.folders, self.keywords, known.vectors)
        terms = self._blend_terms(vectors) if self.sizes.any() else {}
        blend = np.zeros(by_keywords.shape) + sum(
            weight * terms[name] for name, weight in self._blend_weights(settings).items() if name in terms
        )
        blend[:, self.sizes == 0] = blend.min(initial=0) + _NEVER
        beliefs = overrides.overridden(posteriors(blend), by_keywords) if len(self.folders) else by_keywords
        targets = np.flatnonzero(self.folders != STAYS)
        if not len(targets):
            return Shortlist(np.full(shape, NO_FOLDER), np.zeros(shape, np.bool_), {}, np.zeros(shape), beliefs)

        is_there = np.broadcast_to(np.arange(CANDIDATES) < len(targets), shape)
        order = np.argsort(-beliefs[:, targets], axis=1, kind="stable")
        order = order[:, np.minimum(np.arange(CANDIDATES), len(targets) - 1)]
        best, features = targets[order], {}
        if terms:
            features = {name: np.take_along_axis(values, best, axis=1) for name, values in terms.items()}
            odds = log_odds(np.column_stack([blend[:, targets], np.full(len(batch), blend.min(initial=0) + _NEVER)]))
            features["odds"] = np.take_along_axis(odds, order, axis=1).clip(-MAX_ODDS, MAX_ODDS)
            stays = beliefs[:, self.folders == STAYS].sum(axis=1, keepdims=True)
            against = np.log1p(stays / (np.take_along_axis(beliefs, best, axis=1) + 1e-12))
            features["odds of staying"] = np.minimum(against, MAX_ODDS)
            features["length"] = np.log1p(np.diff(vectors.matrix.indptr))[:, None]
            for part in (self._neighbours, self._precedents, self._use):
                features |= part.describe(batch, best)
            features |= compare_with_unchecked(batch, unchecked, features["nearest of all"])
        return Shortlist(
            np.where(is_there, self.folders[best], NO_FOLDER),
            is_there & (self.sizes[best] > 0),
            {name: values.astype(np.float32) for name, values in features.items()},
            np.take_along_axis(by_keywords, best, axis=1) * is_there,
            beliefs,
        )

    def rank(self, shortlist: Shortlist, settings: Settings) -> Predictions:
        """Order the candidates by the ranker's chances, as far as no keyword overrides them."""
        fitted, features, is_learned = weights.load(settings.weights), shortlist.features, shortlist.is_learned
        rankers = fitted.models[settings.model].shares(self.pool_trust)
        scores = np.sum([share * ranker.network.scores(features, is_learned) for ranker, share in rankers], axis=0)
        if (beyond := 1 - FITTED_LABELS / max(1, self.sizes.sum())) > 0:
            scores = (1 - beyond) * scores + beyond * _in_blends_order(scores, shortlist)
        with_none = np.column_stack([np.where(is_learned, scores, _NEVER), np.zeros(len(is_learned))])
        chances = overrides.overridden(posteriors(with_none)[:, :-1], shortlist.overrides)
        chances[shortlist.folders == NO_FOLDER] = 0
        order = np.argsort(-chances, axis=1, kind="stable")[:, :SUGGESTIONS]
        judged = gate_features(features, order[:, :1])
        for column, values in (
            (GateFeature.WHICH_FOLDER, log_odds(with_none)),
            (GateFeature.ANY_FOLDER, fitted.any_folder.scores(features, is_learned)),
        ):
            judged[:, column] = np.take_along_axis(values, order[:, :1], axis=1)[:, 0].clip(-MAX_ODDS, MAX_ODDS)
        folders = np.take_along_axis(shortlist.folders, order, axis=1)
        return Predictions(folders, np.take_along_axis(chances, order, axis=1), judged)

    def contributions(self, vector: Vectors, settings: Settings) -> Floats:
        """Folders by the features of one message: what each adds to the blend's log-odds."""
        known, blend = self.examples.strong, self._blend_weights(settings)
        by_keywords = overrides.contributions(vector.features, self.folders, self.keywords, known.vectors)
        return by_keywords + sum(blend[expert.name] * expert.contributions(vector, known) for expert in self.experts)

    def _blend_terms(self, vectors: Vectors) -> dict[str, Singles]:
        """Messages by folders: the experts' scores, and the features that are cheap to have for every folder."""
        terms = {expert.name: expert.scores(vectors, self.examples.strong) for expert in self.experts}
        for name, values in (("size", self._use.size), ("activity", self._use.activity)):
            terms[name] = np.broadcast_to(values.astype(np.float32), (len(vectors), len(values)))
        return terms | self._names.find(vectors)

    def _blend_weights(self, settings: Settings) -> dict[str, float]:
        """The weight of each term of the blend. An expert that has no fitted weight yet has 1."""
        blend: dict[str, float] = {}
        for ranker, share in weights.load(settings.weights).models[settings.model].shares(self.pool_trust):
            for name, weight in ({expert.name: 1.0 for expert in self.experts} | ranker.blend).items():
                blend[name] = blend.get(name, 0) + share * weight
        return blend

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours(self.examples, self.folders)

    @cached_property
    def _precedents(self) -> Precedents:
        return Precedents(self.examples.strong, self.folders)

    @cached_property
    def _use(self) -> FolderUse:
        return FolderUse(self.labels, self.examples, self.folders)

    @cached_property
    def _names(self) -> Names:
        return Names(self.names, self.folders)


def _in_blends_order(scores: Floats, shortlist: Shortlist) -> Floats:
    """Scores that lie apart as the blend's do, and whose best is as high as the ranker's best."""
    logs = -np.logaddexp(0, -shortlist.features["odds"])
    best = scores.max(axis=1, keepdims=True, where=shortlist.is_learned, initial=_NEVER)
    return np.asarray(logs - logs.max(axis=1, keepdims=True) + best)


@taking_turns()
def fit(
    vectoriser: Vectoriser,
    labels: Labels,
    examples: RecentExamples,
    embedding: Embedding | None,
    previous: Classifier | None = None,
    max_lag: float = 0,
) -> Classifier:
    """The classifier of these labels, whether for filing, a replay or cross-validation.

    `examples` are some of the labels. `previous` saves work, and must have had the same weighting of words. With it,
    an expert that is slow to fit may stay `max_lag` changes behind.
    """
    data, strong = vectoriser.training_data, labels.strong()
    before = previous.labels.strong() if previous else strong
    keywords = with_words(data.keywords)
    folders = np.union1d(strong.folder, np.fromiter(keywords, np.int64))
    training = Training(
        settings=vectoriser.settings,
        folders=folders,
        labels=strong,
        added=strong.without(before),
        retracted=before.without(strong),
        examples=examples.strong,
        vectors=vectoriser.vectors,
        embedding=embedding,
        pool_trust=trust_in_pool(labels, len(data.pool.message)),
        max_lag=max_lag,
    )
    kinds = MODELS[vectoriser.settings.model]
    earlier = previous.experts if previous else (None,) * len(kinds)
    experts = tuple(kind.fit(training, old) for kind, old in zip(kinds, earlier, strict=True))
    sizes = np.bincount(np.searchsorted(folders, strong.folder), minlength=len(folders))
    return Classifier(labels, folders, sizes, examples, experts, keywords, with_words(data.names), training.pool_trust)


def with_words(by_folder: Mapping[int, tuple[int, ...]]) -> dict[int, tuple[int, ...]]:
    """The folders that have any words, which are all that is left after saving and loading."""
    return {folder: tuple(keys) for folder, keys in by_folder.items() if keys}
