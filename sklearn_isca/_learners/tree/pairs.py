"""Find columns that tell about the label only together, as in an XOR. It steers look-ahead."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..._arrays import Ints

MOST_ROWS, MOST_COLUMNS = 1_000, 256


class Pairs(NamedTuple):
    places: list[int]  # the columns of the two best pairs
    evidence: float  # nats for the best one, beyond what the search among pairs explains


def screen_pairs(values: Ints, labels: Ints) -> Pairs:
    """Correlate the commonest class with products of two columns, each cut at its median.

    ``values`` holds bins, by column and row.
    """
    n_columns, n_rows = values.shape
    medians = np.partition(values, n_rows // 2, axis=1)[:, n_rows // 2, None]
    signs = np.vstack([(values > medians) * 1.0 - (values < medians), labels])
    signs[-1] = labels == np.bincount(labels).argmax()
    signs -= signs.mean(axis=1, keepdims=True)
    signs /= np.sqrt((signs**2).mean(axis=1, keepdims=True) + 0.05)  # rare values count for less
    gains = np.triu((signs[:-1] * signs[-1]) @ signs[:-1].T, 1).ravel() ** 2 / (2 * n_rows)
    gains = gains.round(6)
    evidence, places = float(gains.max()) - 2 * math.log(n_columns), []
    for _ in range(2):
        places += divmod(best := int(gains.argmax()), n_columns)
        gains[best] = -1
    return Pairs(list(dict.fromkeys(places)), evidence)
