"""Exact nearest neighbours of dense rows, at about the cost of one float32 matrix product.

``|a - b|^2 = |a|^2 - 2 a.b + |b|^2``. In float32, summed in any order, the right side is off by
less than ``slack * (|a|^2 + |b|^2)``. Taking that off gives a floor under each distance, and only
the pairs that the floor does not rule out are measured. So no result depends on the product.
"""

import numpy as np

from .._arrays import Floats, Ints
from .._kernels.screening import SPAN, approach_screened

# A block of products stays in the processor's cache.
_ROWS_AT_ONCE = 512
_OTHERS_AT_ONCE = 16 * SPAN
_SLACK = 2.0**-22  # for each term of the sum: four times the rounding error of float32
_LARGEST_SQUARE = 1e30  # a longer vector might overflow, and is always measured
_FAR_BELOW = 1e32  # stands for its square, so that all its floors are negative
_CENTRAL_ROWS = 15


def approach_euclidean(
    rows: Floats, others: Floats, first: int, distances: Floats, winners: Ints
) -> None:
    """Merge ``others[first:]`` into each row's sorted list of nearest ones.

    ``distances``, which are squared, and ``winners`` have the shape (n_rows, n_nearest).
    """
    origin = np.median(others[:_CENTRAL_ROWS], axis=0)  # short vectors give high floors
    left, squares = _shortened(others[first:], origin)
    left *= -2
    left[:, -1] = squares
    for top in range(0, len(rows), _ROWS_AT_ONCE):
        part = slice(top, top + _ROWS_AT_ONCE)
        right, offsets = _shortened(rows[part], origin)
        right, state = np.ascontiguousarray(right.T), (offsets, distances[part], winners[part])
        floors = np.empty((_OTHERS_AT_ONCE, len(offsets)), dtype=np.float32)
        for low in range(0, len(left), _OTHERS_AT_ONCE):
            if (count := len(left) - low) < _OTHERS_AT_ONCE:
                floors = floors[: count + -count % SPAN]
                floors[count:] = np.inf
            np.matmul(left[low : low + _OTHERS_AT_ONCE], right, out=floors[:count])
            approach_screened(rows[part], others, first + low, floors, *state)


def _shortened(vectors: Floats, origin: Floats) -> tuple[Floats, Floats]:
    """The vectors from ``origin`` in float32, followed by 1, and their squares less the slack."""
    vectors = vectors - origin
    squares = np.einsum("ij,ij->i", vectors, vectors)
    is_long = squares >= _LARGEST_SQUARE
    vectors[is_long], squares[is_long] = 0, -_FAR_BELOW
    short = np.ones((len(vectors), vectors.shape[1] + 1), dtype=np.float32)
    short[:, :-1] = vectors
    return short, squares * (1 - (vectors.shape[1] + 4) * _SLACK)
