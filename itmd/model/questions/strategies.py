"""The question strategies: which messages the model would learn most from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from itmd.model.data import Floats, Ids
from itmd.model.ensemble import Classifier
from itmd.model.experts.boostexter import Booster
from itmd.model.experts.naive_bayes import ClassCounts, NaiveBayes
from itmd.model.experts.ridge import Ridge
from itmd.model.features.kmeans import Points, kmeans
from itmd.model.features.vectors import Vectors
from itmd.model.odds import log_odds
from itmd.model.questions import measures
from itmd.model.questions.typical import biggest_centres

SHORTLIST_SHARE = 0.2
MIN_CLUSTERS = 20  # also for a single question, which would else be about the average of everything
COMMITTEE_SMOOTHING = 0.03


@dataclass(frozen=True)
class Candidates:
    message: Ids
    vectors: Vectors
    points: Points  # to cluster them by


def most_uncertain(
    strategy: str, classifier: Classifier, candidates: Candidates, beliefs: Floats, count: int, rng: np.random.Generator
) -> Ids:
    """All rows of the candidates, best first, for a round of `count`. `beliefs` are theirs, by folder."""
    order = np.argsort(-_STRATEGIES[strategy](classifier, candidates.vectors, beliefs, rng), kind="stable")
    if strategy != "gmf-diverse":
        return order
    # The most doubtful messages tend to be alike, so ask one from each group of them.
    shortlist = order[: max(count, int(SHORTLIST_SHARE * len(order)))]
    points = candidates.points[shortlist]
    clusters = kmeans(points, max(count, min(MIN_CLUSTERS, len(shortlist) // 4)), rng)
    centres = shortlist[biggest_centres(points, clusters, len(shortlist))]
    return np.append(centres, order[~np.isin(order, centres)])


def _ranks(beliefs: Floats) -> Floats:
    return measures.ranks(log_odds(np.log(beliefs + 1e-300)))


def _gmf(classifier: Classifier, vectors: Vectors, beliefs: Floats, rng: np.random.Generator) -> Floats:
    return measures.group_membership(_ranks(beliefs))


def _gmf_of_two(classifier: Classifier, vectors: Vectors, beliefs: Floats, rng: np.random.Generator) -> Floats:
    """Over all folders, GMF favours messages that are about nothing. Over the best two it finds the borders."""
    return measures.group_membership(np.sort(_ranks(beliefs), axis=1)[:, :2])


def _margin(classifier: Classifier, vectors: Vectors, beliefs: Floats, rng: np.random.Generator) -> Floats:
    ordered = np.sort(beliefs, axis=1)
    return ordered[:, -2] - ordered[:, -1]


def _lw(classifier: Classifier, vectors: Vectors, beliefs: Floats, rng: np.random.Generator) -> Floats:
    return -measures.rank_variance(_ranks(beliefs))


def _cm(classifier: Classifier, vectors: Vectors, beliefs: Floats, rng: np.random.Generator) -> Floats:
    """Naive Bayes against BoosTexter, as in the paper, or else against ridge regression."""
    known = classifier.examples.strong
    other = classifier.expert(Booster) or classifier.expert(Ridge) or Ridge.of(known, classifier.folders)
    bayes = log_odds(_bayes(classifier).scores(vectors).astype(np.float64))
    return measures.combined_models(
        measures.ranks(bayes), measures.ranks(other.scores(vectors, known).astype(np.float64))
    )


def _bayes(classifier: Classifier) -> NaiveBayes:
    """The classifier's own, or else one of its examples."""
    known = classifier.examples.strong
    own = classifier.expert(NaiveBayes)
    return own or NaiveBayes(classifier.folders, (ClassCounts.of(known.vectors, known.labels.folder),))


def _committee(classifier: Classifier, vectors: Vectors, beliefs: Floats, rng: np.random.Generator) -> Floats:
    counts, log_prior = _bayes(classifier).counts(vectors.features), np.log1p(classifier.sizes)
    return measures.committee_disagreement(counts, log_prior, vectors.matrix, rng, COMMITTEE_SMOOTHING)


def _random(classifier: Classifier, vectors: Vectors, beliefs: Floats, rng: np.random.Generator) -> Floats:
    return rng.random(len(vectors))


_STRATEGIES: dict[str, Callable[[Classifier, Vectors, Floats, np.random.Generator], Floats]] = {
    "gmf-diverse": _gmf_of_two,
    "gmf": _gmf,
    "margin": _margin,
    "lw": _lw,
    "cm": _cm,
    "committee": _committee,
    "random": _random,
}
