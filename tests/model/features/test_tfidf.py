import numpy as np
import pytest

from itmd.model.features.tfidf import within_limits


@pytest.mark.parametrize(
    ("minimum", "maximum", "size", "kept"),
    [
        (1, None, None, [1, 2, 3, 4, 5]),
        (5, 40, None, [2, 3, 5]),
        (1, None, 2, [3, 4]),
        (1, 40, 2, [2, 3]),  # the size counts what the frequencies left, and a tie goes to the earlier word
        (100, None, 3, []),
    ],
)
@pytest.mark.parametrize("dtype", [np.uint32, np.float64])
def test_limits(minimum, maximum, size, kept, dtype):
    frequencies = np.array([0, 1, 5, 40, 41, 5], dtype)
    assert np.flatnonzero(within_limits(frequencies, minimum, maximum, size)).tolist() == kept
