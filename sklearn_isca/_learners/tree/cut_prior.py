"""The weights of a cell's columns and cuts, from the gains of its reference rows."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ..._binning.bins import Bins
from ..._kernels.cell_weights import COLUMN, IS_MISSING, NAMED, UNIT, weigh_splits
from .scoring import Gains

# Tuned for tightness. Any values give a true bound.
TRUST = 0.97  # the share of the weight that the reference rows' gains tilt
_SHARPNESS = 5.0


class CutWeights(NamedTuple):
    """See ``weigh_splits``."""

    bins: Bins
    gains: Gains
    reach: Ints
    table: Floats
    factors: Floats
    evidence: float

    def column_nats(self, column: int) -> float:
        return -math.log(self.table[COLUMN, column])

    def best_threshold(self, column: int) -> float:
        """The cut of a numeric column that gains most on the reference rows."""
        runs = slice(*self.gains.starts[column : column + 2])
        return float(self.bins.edges[self.gains.bins[runs][self.gains.values[runs].argmax()]])

    def cut_nats(self, column: int, flat_bin: int | None) -> float:
        """Given the column: of the cut that ends this bin, or of one that names a row."""
        table, below = self.table, self.bins.weight_below
        if flat_bin is None:
            weight = table[NAMED, column]
        else:
            weight = table[UNIT, column] * self.factors[self.gains.run_of(column, flat_bin)]
            if flat_bin == self.bins.offsets[column + 1] - 2:
                weight *= table[IS_MISSING, column]
            else:
                is_inside = self.reach[0, column] <= flat_bin < self.reach[1, column]
                weight *= is_inside * (below[flat_bin + 1] - below[flat_bin])
        return -math.log(weight / table[COLUMN, column]) if weight > 0 else math.inf


def whole_reach(bins: Bins, *, missing: bool) -> Ints:
    """Every bin of every column reaches into the cell."""
    offsets = bins.offsets
    return np.array([offsets[:-1], offsets[1:] - 2, np.full(len(offsets) - 1, int(missing))])


def weigh_cuts(
    bins: Bins, gains: Gains, has_missing: Bools, reach: Ints, column_prior: Floats, trust: float
) -> CutWeights:
    runs, layout = (gains.starts, gains.bins, gains.values), (bins.offsets, bins.is_categorical)
    weights = weigh_splits(
        *runs, *layout, has_missing, bins.weight_below, reach, column_prior, trust, _SHARPNESS
    )
    return CutWeights(bins, gains, reach, *weights)
