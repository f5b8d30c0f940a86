"""The labelled mail of a folder that a message is like, and what they have in common. It gives reasons, not guesses."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from itmd.model.features.vectors import Block, block_of, term_of
from itmd.model.learner import Learner
from itmd.terms import Documents

ALIKE = 0.15  # the least cosine
AS_ALIKE = 0.6  # of the highest cosine
SHARED = 0.25  # a word is a reason if this share of the like messages have it,
RARER_ELSEWHERE = 4  # and it is so many times rarer in other folders


@dataclass(frozen=True)
class Precedent:
    count: int  # of the folder's recent examples that the message is like
    shared: frozenset[int]  # the keys of its terms that most of those have too
    words: frozenset[int]  # the keys of its words that many of those have, and that are rare in other folders


def precedent_in(learner: Learner, document: Documents, message: int, folder: int) -> Precedent:
    examples = learner.snapshot.classifier.examples.strong
    vector = learner.snapshot.weighting.vectors(document, learner.settings)
    common, is_other = examples.vectors.over(vector.features), examples.labels.folder != folder
    cosine = common @ vector.matrix.toarray()[0] / (examples.vectors.lengths() * vector.lengths())
    is_candidate = ~is_other & (examples.labels.message != message)
    is_alike = is_candidate & (cosine >= max(ALIKE, AS_ALIKE * cosine[is_candidate].max(initial=0)))
    here, elsewhere = ((common[rows] > 0).sum(axis=0) / max(1, rows.sum()) for rows in (is_alike, is_other))
    is_reason = (block_of(vector.features) == Block.TEXT) & (here >= np.maximum(SHARED, RARER_ELSEWHERE * elsewhere))
    keys, is_list = term_of(vector.features), block_of(vector.features) == Block.LIST
    is_alike |= is_candidate & (common @ is_list > 0)  # all posts of a list, whatever they are about
    if not is_alike.any():  # then the sender's other mail, which shares both the address and its domain
        is_alike = is_candidate & ((common[:, block_of(vector.features) == Block.SENDER] > 0).sum(axis=1) > 1)
    shared = keys[2 * (common[is_alike] > 0).sum(axis=0) > is_alike.sum()]
    return Precedent(int(is_alike.sum()), frozenset(shared.tolist()), frozenset(keys[is_reason].tolist()))
