"""Tests of a mean loss in [0, 1] that hold at every sample size at once (Ville's inequality).

Each is the wealth of a gambler who stakes a fixed share of it on every row, averaged over the
shares in ``STAKES``. The proofs are in ``doc/theory/metrics.rst`` and ``monitor.rst``.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ._tails import Floats
from ._tally import Ints

STAKES = np.geomspace(0.99, 1e-4, 41)

_HALVINGS = 44
ROUNDING = 1e-6  # nats; more than a sum over 10**12 rows can lose near the root


def mean_limits(
    cells: Ints,
    losses: Floats,
    counts: ArrayLike,
    n_cells: int,
    log_level: ArrayLike,
    *,
    is_read_once: bool = False,
) -> Floats:
    """An upper limit on the mean loss in each cell, from ``counts`` rows with each of ``losses``.

    A cell without rows gets 1. A limit that ``is_read_once`` holds at this number of rows alone,
    and wastes nothing on the small stakes that only more rows would need.
    """
    values, places = np.unique(losses, return_inverse=True)
    table = sparse.csr_array((np.asarray(counts, float), (cells, places)), (n_cells, len(values)))
    entries = table.tocoo()
    by_cell = sparse.csr_array(
        (entries.data, (entries.row, np.arange(entries.nnz))), (n_cells, entries.nnz)
    )
    low, high, log_capital = np.zeros(n_cells), np.ones(n_cells), np.zeros(1)
    if is_read_once:
        least = np.sqrt(-np.asarray(log_level) / 2 / np.maximum(table.sum(axis=1).round(), 1))
        is_played = np.minimum(least, STAKES[0])[:, None] <= STAKES
        log_capital = np.where(is_played, -np.log(is_played.mean(axis=1))[:, None], -np.inf)
    for _ in range(_HALVINGS):  # the wealth rises with the mean that it is bet against
        middle = (low + high) / 2
        gains = (middle[entries.row] - values[entries.col]) / (1 - middle[entries.row])
        log_wealth = _log_mean(log_capital + by_cell @ np.log1p(np.outer(gains, STAKES)))
        is_ruled_out = log_wealth >= ROUNDING - np.asarray(log_level)
        low, high = np.where(is_ruled_out, low, middle), np.where(is_ruled_out, middle, high)
    return high


def bet_on_rise(
    log_wealth: Floats, batch: int, losses: Floats, counts: Ints, limit: float
) -> Floats:
    """The wealth at each stake after batch number ``batch``, from 1, against a mean <= ``limit``.

    Every batch brings new capital, so that the losses of a long calm do not hide a late rise.
    """
    capital = unspent(batch - 1) - unspent(batch)
    growth = counts @ np.log1p(np.outer(losses / limit - 1, STAKES))
    return np.asarray(np.logaddexp(log_wealth, math.log(capital)) + growth)


def has_risen(log_wealth: Floats, n_batches: int, delta: float) -> bool:
    """While the mean is within the limit, this is ever true with a chance of at most ``delta``."""
    total = np.logaddexp(_log_mean(log_wealth), math.log(unspent(n_batches)))
    return bool(total >= ROUNDING - math.log(delta))


def unspent(n_batches: int) -> float:
    """The capital that is kept for later batches. It falls from 1 towards 0, very slowly."""
    return 1 / math.log2(n_batches + 2)


def _log_mean(log_wealth: Floats) -> Floats:
    return np.asarray(np.logaddexp.reduce(log_wealth, axis=-1) - math.log(len(STAKES)))
