"""Reads the training_data's messages a few thousand at a time, so that a big mailbox needs little memory."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from itmd.model.data import NO_IDS, Ids, Labels, Settings, TrainingData
from itmd.model.ensemble import LASTING_WEIGHT
from itmd.model.experts import boostexter
from itmd.model.experts.boostexter import Booster
from itmd.model.experts.naive_bayes import ClassCounts
from itmd.model.features import recent
from itmd.model.features.tfidf import Weighting, chunks
from itmd.model.features.vectors import Vectors, distinct, stack


@dataclass(frozen=True)
class Vectoriser:
    training_data: TrainingData
    settings: Settings
    weighting: Weighting

    def vectors(self, messages: Ids) -> Vectors:
        parts = [
            self.weighting.vectors(self.training_data.read(messages[rows]), self.settings)
            for rows in chunks(len(messages))
        ]
        return parts[0] if len(parts) == 1 else stack(parts)

    def tally(self, labels: Labels, weight: float = LASTING_WEIGHT) -> ClassCounts:
        # Folder by folder, the parts hardly overlap, so together they are little bigger than their sum.
        labels = labels.take(np.argsort(labels.folder, kind="stable"))
        parts = (labels.take(rows) for rows in chunks(len(labels)))
        return ClassCounts.merge([ClassCounts.of(self.vectors(part.message), part.folder, weight) for part in parts])

    def booster(self, strong: Labels) -> Booster | None:
        if self.settings.model != "boostexter":
            return None
        size = boostexter.capacity(len(distinct(strong.folder)))
        chosen = strong.take(recent.choose(strong, recent.ages(strong, NO_IDS), size))
        return Booster.train(chosen, self.vectors(chosen.message), self.settings.boosting_rounds, strong.pairs())
