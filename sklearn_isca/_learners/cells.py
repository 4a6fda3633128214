"""Rows grouped by their answers to some questions, and the worth of asking one more."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._arrays import Bools, Floats, Ints
from .._binning.histograms import BinnedTable, DenseBins, SparseBins, bin_table
from .._input.table import Table
from .._kernels.bits import Stored, score_cells, split_cells
from .._kernels.impurity import CRITERIA, X_LOG_X
from .._limits import MAX_HISTOGRAM_CELLS, refuse_past
from .._threads import ONE_THREAD, Threads
from .questions import Questions

_WORK_AT_ONCE = 10**8  # values and bins in one compiled call, so that Ctrl-C is heard

# The form that a table lacks. The types are the usual ones, so the kernel compiles only once.
_NOT_DENSE = np.empty((0, 0), dtype=np.uint8)
_NOT_STORED = *np.empty((2, 0), dtype=np.int32), *np.empty((2, 0), dtype=np.int64)


class Cells(NamedTuple):
    """Only cells that hold a row are kept."""

    questions: Questions
    binned: BinnedTable
    rows: Ints  # cell by cell
    starts: Ints  # of each cell in `rows`, and then the end
    keys: Ints  # rising; see `pattern_keys`
    totals: Ints  # (cells, classes)

    @classmethod
    def whole(
        cls,
        questions: Questions,
        table: Table,
        labels: Ints,
        n_classes: int,
        threads: Threads = ONE_THREAD,
    ) -> Cells:
        """All rows of the table as one cell."""
        book, rows = questions.book, np.arange(table.n_rows)
        size = len(book.bins.edges) * n_classes
        refuse_past(size, MAX_HISTOGRAM_CELLS, "bins times classes", "Lower max_bins.")
        binned = bin_table(book.bins, book.encoder, table, labels, n_classes, threads)
        no_rows = np.empty((0, n_classes), dtype=np.int64)
        return cls(questions, binned, rows, rows, rows, no_rows).of(rows)

    def of(self, rows: Ints) -> Cells:
        """These rows of the same table as one cell."""
        totals = np.bincount(self.labels[rows], minlength=self.totals.shape[1])[None][: len(rows)]
        starts, keys = np.unique([0, len(rows)]), np.zeros(len(totals), dtype=np.int64)
        return Cells(self.questions, self.binned, rows.astype(np.uint32), starts, keys, totals)

    @property
    def labels(self) -> Ints:
        return self.binned.labels

    def losses(self, weights: Floats, criterion: str) -> Floats:
        """The loss of asking each question in every cell."""
        starts, layout = self.starts, self.questions.layout
        losses = np.zeros(len(self.questions))
        if len(self.keys) == 0:
            return losses
        work = starts[:-1] * self.binned.work(1)
        if isinstance(self.binned, DenseBins):
            work = work + np.arange(len(self.keys)) * len(layout[1])
        firsts = np.diff(work // _WORK_AT_ONCE).nonzero()[0] + 1
        data = *_kernel_form(self.binned), self.rows, self.labels, layout
        scoring = weights, CRITERIA[criterion], X_LOG_X
        for first, stop in pairwise([0, *firsts.tolist(), len(self.keys)]):
            losses += score_cells(
                *data, starts[first : stop + 1], self.totals[first:stop], *scoring
            )
        return losses

    def count_left(self, rows: Ints) -> Ints:
        """Those of these rows that answer yes, by question and class."""
        _, order, spans = self.questions.layout
        counts = self.binned.count(rows).table(0, len(order) + 1)  # the bin -1 is empty
        running = np.zeros_like(counts)
        np.cumsum(counts[order], axis=0, out=running[1:])
        return np.asarray(running[spans[:, 1]] - running[spans[:, 0]] + counts[spans[:, 2]])

    def answers(self, bit: int, rows: Ints) -> Bools:
        bins = self.binned.column(int(self.questions.column[bit]), len(rows))[rows]
        return self.questions.says_yes(bit).take(bins)

    def ask(self, bit: int) -> Cells:
        totals = np.zeros((len(self.keys), 2, self.totals.shape[1]), dtype=np.int64)
        rows = self.rows.astype(np.intp)  # or NumPy would convert them for each lookup
        labels, says_no = self.labels.take(rows), ~self.answers(bit, rows)
        rows = split_cells(self.rows, labels, says_no, self.starts, totals)
        keys, sizes = 2 * self.keys[:, None] + (0, 1), totals.sum(axis=2)
        occupied = sizes > 0
        starts = np.concatenate(([0], sizes[occupied].cumsum()))
        return Cells(self.questions, self.binned, rows, starts, keys[occupied], totals[occupied])


def _kernel_form(binned: BinnedTable) -> tuple[Ints, Stored]:
    if isinstance(binned, DenseBins):
        return binned.values, _NOT_STORED
    assert isinstance(binned, SparseBins)
    matrix = binned.by_row
    return _NOT_DENSE, (matrix.indptr, matrix.indices, matrix.data, binned.zero_bins)
