"""Turns stored messages into vectors, a few thousand at a time, so that a big mailbox needs little memory."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from itmd.model.data import Ids, Settings, TrainingData
from itmd.model.features.recent import NO_EXAMPLES, RecentExamples
from itmd.model.features.tfidf import Weighting, chunks
from itmd.model.features.vectors import Vectors, find, stack


@dataclass(frozen=True)
class Vectoriser:
    training_data: TrainingData
    settings: Settings
    weighting: Weighting
    held: RecentExamples = NO_EXAMPLES  # whose vectors need not be made again

    def vectors(self, messages: Ids) -> Vectors:
        is_wanted = np.isin(self.held.labels.message, messages)
        if not is_wanted.any():
            return self._read(messages)
        missing, vectors = np.setdiff1d(messages, self.held.labels.message), self.held.vectors.take(is_wanted)
        if len(missing):
            vectors = stack([vectors, self._read(missing)])
        present = np.concatenate([self.held.labels.message[is_wanted], missing])
        order = np.argsort(present)
        return vectors.take(order[find(messages, present[order])[0]]).compact()

    def _read(self, messages: Ids) -> Vectors:
        parts = [
            self.weighting.vectors(self.training_data.read(messages[rows]), self.settings)
            for rows in chunks(len(messages))
        ]
        return parts[0] if len(parts) == 1 else stack(parts)
