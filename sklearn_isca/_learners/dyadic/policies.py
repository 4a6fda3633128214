"""Which halvings a search tries: the next in turn, all, or the most promising.

Work is counted in cells, never in seconds, so that a fit repeats. See :meth:`_Budget.charges`.
"""

import numpy as np

from ..._arrays import Floats, Ints
from ..._kernels.cells import score_columns
from ..._limits import MAX_CELL_COUNTS
from .lattice import Level, Sample

_ENTRIES_IN_A_CELL = 32
_VALUES_AT_ONCE = 2**24  # read between two returns to Python
_MOST_RIVALS = 8  # columns of one cell
_RIVALS_SHARE = 1 / 60  # of the budget that is left, at each depth
_REGRET_OF_A_RIVAL = 0.1  # even if it scores as well as the best

_NOTHING = np.empty(0, dtype=np.int64), np.empty(0, dtype=np.int64)


class OverBudget(Exception):
    """The exact search cannot be finished."""


def one_pass(n_rows: int, n_columns: int, n_classes: int) -> float:
    """About what a greedy search costs, in cells."""
    depth = n_rows.bit_length()
    return n_rows * ((n_columns / 4 + 1) * depth + n_classes) / _ENTRIES_IN_A_CELL


class _Budget:
    is_complete = True

    def __init__(self, sample: Sample, max_cells: float) -> None:
        self.sample, self.left = sample, max_cells
        # However large the budget is, the halves that it buys must fit in memory.
        self.least_charge = max_cells * 2 * sample.n_classes / MAX_CELL_COUNTS

    def charges(self, sizes: Ints) -> Floats:
        """Halving a cell counts as one cell, and more for its rows, columns and classes."""
        entries = sizes + self.sample.codes.shape[1] + 8 * self.sample.n_classes
        return np.asarray(np.maximum(0.5 + entries / _ENTRIES_IN_A_CELL, self.least_charge))

    def follow(self, halves: Ints, n_cells: int) -> None:
        pass


class EveryColumn(_Budget):
    def pick(self, level: Level, cells: Ints) -> tuple[Ints, Ints]:
        possible = self.sample.cube.options(level.intervals[cells])
        self.left -= (self.charges(level.sizes[cells]) * possible.sum(axis=1)).sum()
        if self.left < 0:
            raise OverBudget
        places, columns = np.nonzero(possible)
        return cells[places], columns


class InTurn(_Budget):
    """The columns in turn, without those that cannot be halved again."""

    def pick(self, level: Level, cells: Ints) -> tuple[Ints, Ints]:
        cube, intervals = self.sample.cube, level.intervals[cells]
        kept = cube.options(intervals).any(axis=1)
        self.left -= self.charges(level.sizes[cells[kept]]).sum()
        if self.left < 0:
            self.is_complete = False
            return _NOTHING
        return cells[kept], cube.next_in_turn(intervals[kept])


class Beam(_Budget):
    """Each cell's most promising column, and as many of its rivals as the budget allows.

    A rival's regret is the share of the best score that it lacks. Regrets add up along a path,
    and the rivals with the least go first.
    """

    is_complete = False

    def __init__(self, sample: Sample, max_cells: float) -> None:
        super().__init__(sample, max_cells)
        self.regrets = self.picked_regrets = np.zeros(1)

    def pick(self, level: Level, cells: Ints) -> tuple[Ints, Ints]:
        n_columns, sizes = level.intervals.shape[1], level.sizes[cells]
        scoring = (sizes / 4 + 2 * np.minimum(sizes, self.sample.n_classes) + 4) * n_columns
        charges = self.charges(sizes) + scoring / _ENTRIES_IN_A_CELL
        if charges.sum() > self.left:
            order = np.lexsort((-sizes, self.regrets[cells]))
            kept = np.sort(order[np.cumsum(charges[order]) <= self.left])
            cells, charges = cells[kept], charges[kept]
        if len(cells) == 0:
            return _NOTHING
        self.left -= charges.sum()
        columns, regrets = self._ranked_columns(level, cells)
        taken = np.isfinite(regrets)
        places, ranks = np.nonzero(taken[:, 1:])
        order = np.argsort(regrets[places, ranks + 1], kind="stable")
        # Cells that are open already will need their share at the depths to come.
        allowance = (self.left - 4 * charges.sum()) * _RIVALS_SHARE
        dropped = order[np.cumsum(charges[places[order]]) > allowance]
        taken[places[dropped], ranks[dropped] + 1] = False
        self.picked_regrets = regrets[taken]
        return cells[np.nonzero(taken)[0]], columns[taken]

    def follow(self, halves: Ints, n_cells: int) -> None:
        self.regrets = np.full(n_cells, np.inf)
        np.minimum.at(self.regrets, halves.ravel(), np.repeat(self.picked_regrets, 2))

    def _ranked_columns(self, level: Level, cells: Ints) -> tuple[Ints, Floats]:
        """Each cell's best columns and their regrets; infinite where there is nothing to halve."""
        sample = self.sample
        work = np.cumsum((level.sizes[cells] + 16) * sample.codes.shape[1]) // _VALUES_AT_ONCE
        columns, regrets = [], []
        for batch in np.split(cells, np.flatnonzero(np.diff(work)) + 1):
            scores = np.empty((len(batch), sample.codes.shape[1]))
            arrays = level.intervals, level.rows, level.spans
            labelled = sample.codes, sample.cube.n_levels, sample.labels, sample.class_weights
            score_columns(*labelled, arrays, batch, scores)
            scores = np.where(sample.cube.options(level.intervals[batch]), scores + 1e-9, -1.0)
            best = np.argsort(-scores, axis=1, kind="stable")[:, :_MOST_RIVALS]
            scores = np.take_along_axis(scores, best, axis=1)
            lack = 1 - scores / scores[:, :1] + _REGRET_OF_A_RIVAL * (np.arange(best.shape[1]) > 0)
            columns.append(best.copy())
            regrets.append(np.where(scores > 0, self.regrets[batch, None] + lack, np.inf))
        return np.concatenate(columns), np.concatenate(regrets)
