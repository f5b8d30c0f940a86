"""Reads the material's messages a few thousand at a time, so that a big mailbox needs little memory."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from itmd.model.data import NO_IDS, Ids, Lessons, Material, Settings
from itmd.model.ensemble import LASTING_WEIGHT
from itmd.model.experts import boostexter
from itmd.model.experts.boostexter import Booster
from itmd.model.experts.naive_bayes import Tally
from itmd.model.features import recent
from itmd.model.features.tfidf import Weighting, chunks
from itmd.model.features.vectors import Vectors, distinct, stack


@dataclass(frozen=True)
class Source:
    material: Material
    settings: Settings
    weighting: Weighting

    def vectors(self, messages: Ids) -> Vectors:
        parts = [
            self.weighting.vectors(self.material.read(messages[rows]), self.settings) for rows in chunks(len(messages))
        ]
        return parts[0] if len(parts) == 1 else stack(parts)

    def tally(self, lessons: Lessons, weight: float = LASTING_WEIGHT) -> Tally:
        # Folder by folder, the parts hardly overlap, so together they are little bigger than their sum.
        lessons = lessons.take(np.argsort(lessons.folder, kind="stable"))
        parts = (lessons.take(rows) for rows in chunks(len(lessons)))
        return Tally.merge([Tally.of(self.vectors(part.message), part.folder, weight) for part in parts])

    def booster(self, firm: Lessons) -> Booster | None:
        if self.settings.model != "boostexter":
            return None
        size = boostexter.capacity(len(distinct(firm.folder)))
        chosen = firm.take(recent.choose(firm, recent.ages(firm, NO_IDS), size))
        return Booster.train(chosen, self.vectors(chosen.message), self.settings.boosting_rounds, firm.pairs())
