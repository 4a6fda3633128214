"""How much each cut or category tells of the label when nothing else is known."""

from __future__ import annotations

import numpy as np

from ..._arrays import Floats, Ints
from ..._binning.bins import Bins


def rows_to_the_left(bins: Bins, counts: Ints) -> Ints:
    """From the rows in each flat bin to those up to it in its column."""
    running = np.cumsum(counts, axis=0)
    return np.asarray(running - (running - counts)[bins.offsets[:-1]][bins.column])


def gains_alone(bins: Bins, counts: Ints) -> Floats:
    """About the nats that each bin's cut, or each category, gains. ``counts`` is (bins, 2)."""
    totals = counts[: bins.offsets[1]].sum(axis=0)
    left = np.where(bins.is_categorical[bins.column, None], counts, rows_to_the_left(bins, counts))
    share, n_left = (totals[1] + 0.5) / (totals.sum() + 1), left.sum(axis=1)
    spread = share * (1 - share) * n_left * (1 - n_left / max(totals.sum(), 1))
    surplus = left[:, 1] - n_left * totals[1] / max(totals.sum(), 1)
    return np.asarray(surplus**2 / (2 * (spread + 1)))
