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
    medians = np.sort(values, axis=1, kind="stable")[:, n_rows // 2, None]
    signs = np.empty((n_columns + 1, n_rows))
    signs[:-1] = (values > medians).view(np.int8) - (values < medians).view(np.int8)
    signs[-1] = labels == np.bincount(labels).argmax()
    signs -= signs.sum(axis=1, keepdims=True) / n_rows
    scales = 1 / np.sqrt(
        np.einsum("ij,ij->i", signs, signs) / n_rows + 0.05
    )  # rare values weigh less
    products = (
        (signs[:-1] * signs[-1]) @ signs[:-1].T * np.outer(scales[:-1], scales[:-1] * scales[-1])
    )
    gains = (np.triu(products, 1).ravel() ** 2 / (2 * n_rows)).round(6)
    evidence, places = float(gains.max()) - 2 * math.log(n_columns), []
    for _ in range(2):
        places += divmod(best := int(gains.argmax()), n_columns)
        gains[best] = -1
    return Pairs(list(dict.fromkeys(places)), evidence)
