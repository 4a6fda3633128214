"""Score the splits of a histogram under one criterion."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ..._binning.bins import Bins
from ..._binning.histograms import Histogram
from ..._kernels.gains import cut_gains
from ..._kernels.impurity import CRITERIA, X_LOG_X
from ..._kernels.sets import best_sets


class Gains(NamedTuple):
    """Of some nodes. ``starts`` marks the runs of each of their columns in turn.

    All cuts of a run divide the rows alike. A categorical column has one run, for its best set.
    """

    starts: Ints
    bins: Ints  # the first flat bin of each run
    values: Floats
    missing_left: Bools
    sides: Bools  # by node and flat bin: whether a category is in its column's best set


@dataclass(frozen=True)
class Scorer:
    """A set's gain is net of its nats, at ``gain_per_nat``; naming a row costs ``name_nats``."""

    bins: Bins
    class_weights: Floats
    n_listed: Ints | None = None  # the book's categories by column, and -1 for a numeric one
    criterion: str = "entropy"
    min_leaf: int = 1
    gain_per_nat: float = 1.0
    name_nats: float = 0.0

    @staticmethod
    def listed_in(bins: Bins) -> Ints | None:
        return np.where(bins.is_categorical, bins.n_cuts, -1) if bins.is_categorical.any() else None

    def gains(self, histogram: Histogram, class_rows: Ints) -> Gains:
        """``class_rows`` is by node and class."""
        rows = histogram.starts, histogram.keys, histogram.counts, class_rows, self.bins.offsets
        rules = self.class_weights, CRITERIA[self.criterion], self.min_leaf
        n_bins = 0 if self.n_listed is None else len(self.bins.edges)
        sides = np.zeros((len(class_rows), n_bins), dtype=bool)
        gains = Gains(*cut_gains(*rows, self.bins.is_categorical, *rules, X_LOG_X), sides)
        if self.n_listed is not None:
            rates = self.gain_per_nat, self.name_nats
            best_sets(
                *rows, self.n_listed, *rules, *rates, X_LOG_X, gains.starts, gains.values, sides
            )
        return gains
