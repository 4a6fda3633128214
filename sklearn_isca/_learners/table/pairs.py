"""Look two questions ahead, for a pair that tells much more than its two questions do alone."""

import math
from itertools import pairwise

import numpy as np

from ..._arrays import Floats, Ints
from ..._kernels.impurity import X_LOG_X
from ..cells import Cells

_MOST_ROWS = 4000
_MOST_CELLS = 12  # a search that has come further has not stalled
_MOST_COUNTS = 2**17  # pairs times cells times classes
_ENOUGH_QUESTIONS = 32  # unless there are more columns


def best_pair(cells: Cells, costs: Floats) -> tuple[int, float]:
    """One question of the best pair, and the nats that the pair gains beyond its parts and chance.

    ``costs`` ranks the questions one by one, and is infinite for those that may not be asked.
    """
    n_cells, n_classes = cells.totals.shape
    stride = math.ceil(len(cells.rows) / _MOST_ROWS)
    rows, most = cells.rows[::stride], math.isqrt(_MOST_COUNTS // cells.totals.size)
    if n_cells > _MOST_CELLS or most < 2:
        return 0, -math.inf
    bits = _coarse_questions(cells, costs)[:most]
    groups = np.arange(n_cells).repeat(np.diff(cells.starts))[::stride] * n_classes
    groups += cells.labels[rows]
    sizes = np.bincount(groups, minlength=cells.totals.size)
    rows = rows[np.argsort(groups.astype(np.uint16), kind="stable")].astype(np.intp)
    answers = np.array([cells.answers(bit, rows) for bit in bits], dtype=np.float32)
    parts = (answers[:, start:stop] for start, stop in pairwise([0, *sizes.cumsum().tolist()]))
    both = np.array([part @ part.T for part in parts], dtype=np.int64)
    both = both.reshape(n_cells, n_classes, len(bits), len(bits))

    totals, yes = sizes.reshape(n_cells, n_classes, 1, 1), both.diagonal(axis1=2, axis2=3)
    first_only = yes[..., :, None] - both
    one_sided = _entropy(first_only)
    neither = totals - yes[..., None, :] - first_only
    losses = _entropy(both) + one_sided + one_sided.T + _entropy(neither)
    alone = losses.diagonal()
    gains = alone[:, None] + alone - _entropy(totals) - losses
    first = int(gains.round(7).argmax()) // len(bits)
    # By chance, a pair gains about half a nat for each share that it adds to the cells.
    chance = np.count_nonzero(sizes) + 3 * math.log(len(bits))
    return int(bits[first]), stride * (gains.max() - chance)


def _coarse_questions(cells: Cells, costs: Floats) -> Ints:
    """The likeliest question of each column, then the next of each; the best columns first."""
    questions, free = cells.questions, np.flatnonzero(costs < np.inf)
    columns = questions.column[free]
    starts = np.flatnonzero(np.diff(columns, prepend=-1))
    sizes = np.diff(starts, append=len(free))
    most, ranks = max(len(starts), _ENOUGH_QUESTIONS), np.arange(len(free)) - starts.repeat(sizes)
    kept = ranks < most // len(starts)
    free = free[np.argsort(columns - questions.weights[free] / 2, kind="stable")][kept]
    column_costs = np.minimum.reduceat(costs[costs < np.inf], starts).repeat(sizes)[kept]
    return np.asarray(free[np.lexsort((column_costs, ranks[kept]))])


def _entropy(counts: Ints) -> Floats:
    """Summed over the cells, from counts by cell and class."""
    return np.asarray(X_LOG_X[counts.sum(axis=1)].sum(axis=0) - X_LOG_X[counts].sum(axis=(0, 1)))
