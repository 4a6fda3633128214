"""Any table as finite numbers on one scale, for teachers and for finding neighbours."""

import numpy as np

from ..._arrays import Array, Floats, Ints
from ..._input.encoder import Encoder
from ..._input.table import Table

_MOST_INDICATORS = 32  # for one column: its commonest categories
_MOST_INDICATORS_IN_ALL = 400  # those that say most about the label
_MOST_DEVIATIONS = 8.0
_LARGEST = 1e100  # its square is finite


class Standardizer:
    """Numbers are standardised; categories and missing values become indicators."""

    def __init__(self, encoder: Encoder, table: Table, labels: Ints) -> None:
        self.encoder, sample = encoder, encoder.encode(table)
        is_number = np.ones(encoder.n_columns, dtype=bool)
        is_number[list(encoder.categories)] = False
        self._numbers = np.flatnonzero(is_number)
        self._flagged = np.flatnonzero(np.isnan(sample).any(axis=0))
        sizes = {c: min(len(own), _MOST_INDICATORS) for c, own in encoder.categories.items()}
        self._coded = np.array([c for c, size in sizes.items() for _ in range(size)], dtype=int)
        self._codes = np.array([code for size in sizes.values() for code in range(size)])
        if len(self._codes) > _MOST_INDICATORS_IN_ALL:
            scores = [_chi_squares(sample[:, c], labels, size) for c, size in sizes.items()]
            best = np.argsort(-np.concatenate(scores), kind="stable")[:_MOST_INDICATORS_IN_ALL]
            self._coded, self._codes = self._coded[np.sort(best)], self._codes[np.sort(best)]
        values = np.ma.masked_invalid(sample[:, self._numbers]).clip(-_LARGEST, _LARGEST)
        self._mean, deviation = values.mean(axis=0).filled(0), values.std(axis=0).filled(0)
        self._deviation = np.where(deviation > 0, deviation, 1)

    def __call__(self, table: Table) -> Array:
        rows = self.encoder.encode(table)
        with np.errstate(over="ignore"):
            numbers = (rows[:, self._numbers] - self._mean) / self._deviation
        numbers = np.nan_to_num(numbers.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS), copy=False)
        flags = np.isnan(rows[:, self._flagged]), rows[:, self._coded] == self._codes
        constant = np.zeros((len(rows), 1))  # so that there is a column
        return np.concatenate([numbers, *flags, constant], axis=1, dtype=np.float32)


def _chi_squares(codes: Floats, labels: Ints, size: int) -> Floats:
    """How far the classes within each of the first categories are from those of all rows."""
    shares, listed = np.bincount(labels) / len(labels), codes < size
    counts = np.zeros((size, len(shares)))
    np.add.at(counts, (codes[listed].astype(np.int64), labels[listed]), 1)
    expected = counts.sum(axis=1, keepdims=True) * shares
    return np.asarray(((counts - expected) ** 2 / np.maximum(expected, 1e-9)).sum(axis=1))
