"""From tallies and a window of lessons to a classifier: the step that is repeated after every change."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from itmd.model.booster import Booster
from itmd.model.classifier import Classifier, recent_tally
from itmd.model.data import Ids
from itmd.model.landscape import Landscape
from itmd.model.naive_bayes import NaiveBayes, Tally
from itmd.model.ridge import Ridge
from itmd.model.spreading import guess_pool
from itmd.model.window import Window


def assemble(
    filed_in: Ids,
    tallies: tuple[Tally, ...],
    window: Window,
    keywords: Mapping[int, tuple[int, ...]],
    booster: Booster | None,
) -> Classifier:
    """Naive Bayes or BoosTexter, ready to use. `filed_in` has the folder of each firm lesson."""
    folders = np.union1d(filed_in, np.fromiter(keywords, np.int64))
    sizes = np.bincount(np.searchsorted(folders, filed_in), minlength=len(folders))
    return Classifier(NaiveBayes(folders, (*tallies, recent_tally(window))), sizes, window, None, booster, keywords, 0)


def with_ridge(classifier: Classifier, ridge: Ridge | None = None) -> Classifier:
    """`ridge` must start with the window's firm lessons."""
    window = classifier.window
    if not (firm := window.firm).any():
        return classifier
    ridge = ridge or Ridge(window.vectors.take(firm), window.age[firm])
    coefficients = ridge.coefficients(window.lessons.folder[firm], window.age[firm], classifier.folders)
    return replace(classifier, coefficients=coefficients)


def with_pool(classifier: Classifier, landscape: Landscape | None, trust: float) -> Classifier:
    if landscape is None or not trust or np.count_nonzero(classifier.sizes) < 2:
        return classifier
    bayes, window = classifier.bayes, classifier.window
    guessed = guess_pool(
        landscape, window.take(window.firm), replace(bayes, folders=bayes.folders[classifier.sizes > 0]), trust
    )
    return replace(classifier, bayes=replace(bayes, tallies=(*bayes.tallies, guessed)), pool_trust=trust)
