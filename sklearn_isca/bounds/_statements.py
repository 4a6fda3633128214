"""Limits on other rates than the error. The proofs are in ``doc/theory/metrics.rst``."""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from ._accountant import Account
from ._records import ClassTally
from ._tails import Floats, lower_limit, upper_limit
from ._tally import Ints, Tally

# Where cells pay for their own paths, the rest of delta goes to rules that join several.
_SHARE_OF_CELLS = 0.9


class _Accountable(Protocol):
    def _account(self) -> Account: ...


def miss_limits(
    account: Account, tallies: Sequence[ClassTally], inequality: str
) -> tuple[float, ...] | None:
    """A limit on each class's miss rate. Together they fail with chance at most ``delta``."""
    if not tallies or account.log_level is None:
        return None
    log_level = account.log_level - math.log(len(tallies))
    misses, rows = [tally.errors for tally in tallies], [tally.rows for tally in tallies]
    limits = upper_limit(misses, rows, log_level, inequality)
    is_certain = [tally.predicted == "always" for tally in tallies]
    return tuple(np.where(is_certain, 0.0, limits).tolist())


def limit_shares(
    counts: Ints, in_doubt: int, n_rows: int, log_level: float
) -> tuple[Floats, Floats]:
    """Two limits on each class's share of the predictions. They hold together."""
    log_level -= math.log(2 * len(counts))
    return lower_limit(counts, n_rows, log_level), upper_limit(counts + in_doubt, n_rows, log_level)


def limit_seen_shares(counts: Ints, n_rows: int, log_level: float) -> tuple[Floats, Floats]:
    """The same for answers that were not listed beforehand (``doc/theory/monitor.rst``)."""
    levels = log_level + np.log(counts / (2 * n_rows))
    return lower_limit(counts - 1, n_rows - 1, levels), upper_limit(counts, n_rows, levels)


def limits_by_cell(
    certificate: _Accountable, tally: Tally, n_cells: int, cell_nats: ArrayLike | None = None
) -> Floats | None:
    """A limit on the error rate in each cell. Together they fail with chance at most ``delta``.

    ``cell_nats`` prices each cell by its own path. Without it the cells share the whole model's
    weight, and there is no answer where the theorem gives the model none.
    """
    account = certificate._account()
    if cell_nats is not None:
        log_levels = account.log_delta + math.log(_SHARE_OF_CELLS) - np.asarray(cell_nats, float)
    elif account.log_level is not None:
        log_levels = np.asarray(account.log_level - math.log(n_cells))
    else:
        return None
    return _error_limits(tally, n_cells, log_levels)


def limits_of_unions(
    certificate: _Accountable, tally: Tally, summed_nats: ArrayLike, has_groups: bool = False
) -> Floats:
    """The tally's cells are unions of cells, whose paths cost ``summed_nats`` in all.

    A union pays for those paths, or for the whole model if that is less. These limits hold
    together with those that ``limits_by_cell`` gives by path.
    """
    account, nats = certificate._account(), np.asarray(summed_nats, dtype=np.float64)
    log_levels = account.log_delta - nats
    # Which cells hold rows may shape the unions, and with groups the uncounted rows enter that.
    if account.log_level is not None and not has_groups:
        log_levels = np.maximum(log_levels, account.log_level - math.log(len(nats)))
    return _error_limits(tally, len(nats), log_levels + math.log((1 - _SHARE_OF_CELLS) / 2))


def _error_limits(tally: Tally, n_cells: int, log_levels: Floats) -> Floats:
    # A row in doubt might belong to any cell, so it counts as an error in each.
    sure, in_doubt = ~tally.doubtful, tally.total(tally.doubtful)
    rows = tally.sum_by(tally.cell, n_cells, sure) + in_doubt
    errors = tally.sum_by(tally.cell, n_cells, sure & (tally.wrong | tally.named)) + in_doubt
    # Large tables have few kinds of cell, and each limit takes an iteration.
    kinds, places = np.unique(
        np.broadcast_arrays(errors, rows, log_levels), axis=1, return_inverse=True
    )
    return np.asarray(upper_limit(*kinds))[places.ravel()]
