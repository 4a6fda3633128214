"""The weights of some cells' columns and cuts, from the gains of its reference rows."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._arrays import Array, Bools, Floats, Ints
from ..._binning.bins import Bins
from ..._kernels.cell_weights import OPTIMISM, price_cuts, weigh_splits
from .scoring import Gains

# Tuned for tightness. Any values give a true bound.
TRUST = 0.97  # the share of the weight that the reference rows' gains tilt
_SHARPNESS = 5.0


class CutWeights(NamedTuple):
    """See ``weigh_splits``. A cell is known by its place among these."""

    bins: Bins
    gains: Gains
    reaches: Ints
    tables: Floats
    factors: Floats
    evidence: Floats

    def best_threshold(self, place: int, column: int) -> float:
        """The cut of a numeric column that gains most on the reference rows."""
        runs = slice(*self.gains.starts[place * self.tables.shape[2] + column :][:2])
        return float(self.bins.edges[self.gains.bins[runs][self.gains.values[runs].argmax()]])

    def costs(self, splits: Array) -> Floats:
        """A row for each split, with the nats of its column and, if it is one, of its cut."""
        costs, bins = np.zeros((len(splits), OPTIMISM + 1)), self.bins
        weights = self.gains.starts, self.gains.bins, self.factors, self.tables, self.reaches
        price_cuts(splits, *weights, bins.offsets, bins.weight_below, costs)
        return costs


def whole_reach(bins: Bins, *, missing: bool) -> Ints:
    """Of one cell, into which every bin of every column reaches."""
    offsets = bins.offsets
    return np.array([[offsets[:-1], offsets[1:] - 2, np.full(len(offsets) - 1, int(missing))]])


def weigh_cuts(
    bins: Bins, gains: Gains, has_missing: Bools, reaches: Ints, columns: Floats, trusts: Floats
) -> CutWeights:
    """``columns`` holds the weights of each cell's columns before its own rows are read."""
    n_cells, n_columns = columns.shape
    weights = np.empty((n_cells, 6, n_columns)), np.empty(len(gains.values)), np.empty(n_cells)
    layout = bins.is_categorical, has_missing, bins.weight_below
    weigh_splits(*gains[:3], *layout, reaches, columns, trusts, _SHARPNESS, *weights)
    return CutWeights(bins, gains, reaches, *weights)
