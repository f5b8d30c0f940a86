"""What an expert must be able to do, and what it is given to learn from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import ClassVar, Protocol, Self

from itmd.model.data import Floats, Ids, Labels, Settings, Singles
from itmd.model.features.recent import RecentExamples
from itmd.model.features.vectors import Vectors
from itmd.model.unlabelled.embedding import Embedding

DENSE_CELLS = 2_000_000  # features times folders that an expert should spell out at once


@dataclass(frozen=True)
class Training:
    """What the experts learn from. All labels in it are strong."""

    settings: Settings
    folders: Ids  # ascending, perhaps with STAYS: the columns of all scores
    labels: Labels
    added: Labels  # since the previous fit
    retracted: Labels
    examples: RecentExamples  # some of the labels, with their vectors at hand
    vectors: Callable[[Ids], Vectors]  # of any messages
    embedding: Embedding | None
    pool_trust: float
    max_lag: float  # an expert that is slow to fit may be this many changes behind

    @property
    def is_update(self) -> bool:
        """Whether it brings a model that is in use up to date, which waits for no slow expert."""
        return self.max_lag == inf


class Expert(Protocol):
    """Scores every folder. It is a frozen dataclass of arrays, numbers and the like, to be saved without pickle."""

    name: ClassVar[str]  # of its score in `weights.json`

    @property
    def lag(self) -> int:
        """How many changes of labels it has yet to learn."""

    @classmethod
    def fit(cls, training: Training, previous: Self | None) -> Self:
        """Learn the labels. `previous` may save work: it learned them as they were before the changes."""

    def scores(self, vectors: Vectors, examples: RecentExamples) -> Singles:
        """Messages by folders; higher is likelier. `examples` are those of its training, which it need not keep."""

    def contributions(self, vector: Vectors, examples: RecentExamples) -> Floats:
        """Folders by the features of one message: what each adds to the folder's score."""
