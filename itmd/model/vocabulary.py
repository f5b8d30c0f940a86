"""Which words count (Balog 2004, section 4.3)."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from itmd.model.data import Mask


def within_limits(
    frequencies: NDArray[np.number[Any]], minimum: float = 1, maximum: float | None = None, size: int | None = None
) -> Mask:
    """The words whose frequency is from `minimum` to `maximum`; of those, the `size` most frequent."""
    kept = frequencies >= minimum
    if maximum is not None:
        kept &= frequencies <= maximum
    if size is not None:
        candidates = np.flatnonzero(kept)
        commonest_first = np.argsort(-frequencies[candidates].astype(np.float64), kind="stable")
        kept[candidates[commonest_first[size:]]] = False
    return kept
