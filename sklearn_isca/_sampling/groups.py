"""Check ``groups`` and number them."""

import hashlib
from typing import Any

import numpy as np

from .._arrays import Floats, Ints
from .._input.readers import read_array, without_int128


def read_groups(groups: Any, n_rows: int, *, may_be_one: bool = False) -> Ints:
    """Number the groups from 0 in the order in which they first appear, whatever their names."""
    groups = without_int128(groups)
    # NumPy would turn a NaN in a list of strings into text.
    values = np.asarray(groups, dtype=object if isinstance(groups, (list, tuple)) else None)
    if values.shape[1:] == (1,):
        values = values[:, 0]
    if values.ndim != 1:
        given = f"an array of shape {values.shape}" if values.ndim else f"{groups!r:.80}"
        raise ValueError(
            f"groups must be one column with a value for each row, such as X['patient']; got "
            f"{given}."
        )
    if len(values) != n_rows:
        raise ValueError(
            f"X and groups have inconsistent numbers of samples: {n_rows} rows and "
            f"{len(values)} values in groups."
        )
    codes = read_array(values, "groups").coded().codes
    missing = (codes < 0) | np.ma.getmask(groups if np.ma.isMA(groups) else codes).ravel()
    if missing.any():
        raise ValueError(
            f"groups has {np.count_nonzero(missing):,} missing values, the first in row "
            f"{missing.argmax()}. Give each such row a group of its own, or drop it."
        )
    _, first_rows, codes = np.unique(codes, return_index=True, return_inverse=True)
    if len(first_rows) < 2 and not may_be_one:
        raise ValueError(
            "groups has only one group, which says nothing about a new one. A bound needs at "
            "least two groups, and a useful one needs about a hundred."
        )
    return np.asarray(np.argsort(np.argsort(first_rows))[codes])


def draw_representatives(groups: Ints, seed: int) -> Ints:
    """One random row of each group, in the order of the groups' numbers."""
    # A uniform number for each group, so that no group's size shifts the draw of another.
    return rows_at(groups, np.random.default_rng([seed, 1]).random(groups.max() + 1))


def rows_at(groups: Ints, positions: Floats) -> Ints:
    """The row of each group that lies so far, from 0 to 1, between its first and its last."""
    sizes = np.bincount(groups)
    places = np.minimum((positions * sizes).astype(np.int64), sizes - 1)
    return np.asarray(np.argsort(groups, kind="stable")[np.cumsum(sizes) - sizes + places])


def digest_groups(groups: Ints) -> bytes:
    return hashlib.sha256(groups.astype("<i8").tobytes()).digest()
