"""Choose each split of a tree again, with the subtrees below it held fixed.

This is the alternating optimisation of Carreira-Perpinan and Tavallali (NeurIPS 2018). Every row
loses so much on the left and so much on the right, so the best split needs one sum for each bin.
It only proposes: the grower counts and prices what it returns.
"""

from __future__ import annotations

import math

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ..._binning.code_book import CodeBook
from ..._binning.grid import Grid
from ..._binning.row_store import Routing
from ..._binning.sums import ColumnReader
from ..._kernels.card import sum_by_bin
from ..._sampling.sizes import draw_rows
from ..costs import Stakes
from ..teacher.lesson import Lesson
from ..training import TrainingData
from .grower import Sketch
from .taught import teachers_share

_MOST_ROWS, _MOST_VALUES = 50_000, 16_000_000  # real ones, and again made-up ones
_MOST_LEAVES = 128
_PASSES = 2
_SAMPLED_ROWS_FOR_A_LEAF = 1_000  # with fewer, a sample would undo what all the rows have found
_NATS_OF_MISSING, _NATS_OF_CATEGORY = 3.0, 0.7


def can_refit(training: TrainingData, max_leaves: float) -> bool:
    n_rows = sample_size(training.store.n_rows, training.book)
    is_enough = n_rows >= min(training.store.n_rows, _SAMPLED_ROWS_FOR_A_LEAF * max_leaves)
    return 1 < max_leaves <= _MOST_LEAVES and is_enough and training.n_classes > 1


def sample_size(n_rows: int, book: CodeBook) -> int:
    return min(n_rows, _MOST_ROWS, _MOST_VALUES // book.table.n_columns)


class Refitter:
    """A sample of the real rows, then one of the made-up rows, weighted as in the pruner's loss."""

    def __init__(
        self,
        training: TrainingData,
        book: CodeBook,
        grid: Grid,
        lesson: Lesson | None,
        reference_weight: float,
        errors_per_nat: float,
    ) -> None:
        n_rows, bins = training.store.n_rows, grid.bins
        rows = draw_rows(n_rows, sample_size(n_rows, book), training.seed)
        tables, self._labels = [training.store.view(rows)], training.labels[rows]
        share = teachers_share(lesson, n_rows) * reference_weight if lesson else 0.0
        self._weights = np.where(np.isin(rows, training.reference), reference_weight, 1.0)
        self._weights *= (1 - share) * n_rows / len(rows)
        self._proba = np.zeros((0, training.n_classes))
        if lesson and share:
            rows = np.arange(sample_size(lesson.table.n_rows, book))
            tables.append(lesson.table.view(rows))
            self._proba = lesson.proba[rows] * (share * n_rows / len(rows))
        self._readers = [(ColumnReader(grid.encoder, own), own.n_rows) for own in tables]
        self._values = np.concatenate([bins.apply(grid.encoder, own) for own in tables])
        self._stakes, self._bins = Stakes(training.class_weights, training.costs), bins
        self._is_named, self._rate = grid.book_bin < 0, errors_per_nat

        # A cut is charged its nats before any row is read. The prior has the last word.
        with np.errstate(divide="ignore"):
            nats = -np.log(book.cut_weights)[grid.book_bin]
        nats[self._is_named], nats[bins.offsets[1:] - 2] = 4 + math.log(n_rows), _NATS_OF_MISSING
        self._columns, self._charges = bins.column, max(errors_per_nat, 1e-6) * nats
        self._charges[bins.is_categorical[self._columns]] = np.inf

    def improve(self, sketch: Sketch | None) -> Sketch | None:
        for _ in range(_PASSES):
            self._descend(sketch, np.ones(len(self._values), dtype=bool))
        return sketch

    def _descend(self, sketch: Sketch | None, inside: Bools) -> Floats:
        """Refit from the leaves upwards on the rows ``inside``. Return what each row loses here."""
        if sketch is None:
            return self._losses(self._ranked_labels(inside)[0])
        goes_left = self._goes_left(sketch.routing)
        sides = inside & goes_left, inside & ~goes_left
        if any(sketch.below):
            left, right = map(self._descend, sketch.below, sides)
        else:  # two leaves of one class would leave nothing to choose
            ones, others = map(self._ranked_labels, sides)
            left, right = self._losses(ones[0]), self._losses(others[int(others[0] == ones[0])])
        if self._choose(sketch, left - right, inside, goes_left):
            left, right = right, left
            sketch.below.reverse()
        return np.where(self._goes_left(sketch.routing), left, right)

    def _choose(self, sketch: Sketch, regrets: Floats, inside: Bools, goes_left: Bools) -> bool:
        """``regrets`` are of going left. Return whether the subtrees should change sides."""
        bins, (column, marks, sums) = self._bins, sketch.routing
        if sums is not None:  # only the prior offers sums
            return False
        slopes = np.column_stack([regrets, np.abs(regrets)])
        totals, stakes = sum_by_bin(self._values, bins.offsets, slopes, inside & (regrets != 0)).T
        first, stop = bins.offsets[column : column + 2]
        if bins.is_categorical[column]:
            charge = self._rate * _NATS_OF_CATEGORY * np.count_nonzero(stakes[first:stop])
        else:
            charge = self._charges[first + np.count_nonzero(marks[:-1]) - 1]
        least, whole = totals[first:stop] @ marks + charge - 1e-7, totals[first:stop].sum()

        running, missing = np.append(0, totals.cumsum()), totals[bins.offsets[1:] - 1]
        below, missing = running[1:] - running[bins.offsets[self._columns]], missing[self._columns]
        missing[bins.offsets[1:] - 2] = 0  # "is missing" sends them right
        costs = np.array([below, below + missing, whole - below, whole - below - missing])
        costs += self._charges
        way, at = divmod(int(costs.argmin()), len(totals))
        if is_better := costs[way, at] < least:
            least, column = costs[way, at], self._columns[at]
            marks = np.arange(*bins.offsets[column : column + 2]) <= at
            marks[-1] = way % 2
            sketch.routing = Routing(column, marks)
        is_turned = is_better and way > 1
        for column in np.flatnonzero(bins.is_categorical).tolist():
            own = slice(*bins.offsets[column : column + 2])
            pooled, named = totals[own].copy(), self._is_named[own]  # these go with the new ones
            pooled[-2] += pooled[named].sum()
            marks = np.where(named, pooled[-2], pooled) < 0
            charge = self._rate * _NATS_OF_CATEGORY * np.count_nonzero(stakes[own])
            if (cost := totals[own] @ marks + charge) < least:
                least, sketch.routing, is_turned = cost, Routing(column, marks), False
        return bool(is_turned)

    def _goes_left(self, routing: Routing) -> Bools:
        if routing.sums is None:
            return routing.goes_left.take(self._values[:, routing.column])
        parts = [routing.sums.binned(reader, np.arange(size)) for reader, size in self._readers]
        return routing.goes_left.take(np.concatenate(parts)[:, routing.column])

    def _ranked_labels(self, inside: Bools) -> Ints:
        real, made_up = np.split(inside, [len(self._labels)])
        class_rows = made_up @ self._proba
        class_rows += np.bincount(self._labels[real], self._weights[real], len(class_rows))
        return self._stakes.losses(class_rows).argsort(kind="stable")

    def _losses(self, label: int) -> Floats:
        stakes = self._stakes.of_label(label)
        return np.append(stakes.take(self._labels) * self._weights, self._proba @ stakes)
