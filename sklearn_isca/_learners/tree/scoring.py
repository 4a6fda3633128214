"""Score the splits of a histogram under one criterion."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from ..._arrays import Bools, Floats, Ints
from ..._data import CodeBook
from ..._data.bins import Bins
from ..._kernels import gains

CRITERIA = {"entropy": gains.ENTROPY, "gini": gains.GINI, "error": gains.ERROR}
X_LOG_X = xlogy(np.arange(2.0**15), np.arange(2.0**15))


@dataclass(frozen=True)
class Scorer:
    """``price`` turns nats into gain, and ``name_nats`` is the price of naming a row."""

    bins: Bins
    n_listed: Ints
    class_weights: Floats
    criterion: str = "entropy"
    min_leaf: int = 1
    price: float = 1.0
    name_nats: float = 0.0

    @staticmethod
    def listed_in(book: CodeBook) -> Ints:
        return np.where(book.bins.is_categorical, book.bins.n_cuts, -1)

    def gains(self, counts: Ints, class_rows: Ints) -> tuple[Floats, Bools]:
        """See ``_kernels.gains.split_gains``."""
        return gains.split_gains(
            counts,
            class_rows,
            self.bins.offsets,
            self.n_listed,
            self.class_weights,
            CRITERIA[self.criterion],
            self.min_leaf,
            self.price,
            self.name_nats,
            X_LOG_X,
        )
