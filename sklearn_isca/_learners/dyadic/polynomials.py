"""Fit polynomials in cells as support vector machines, and round them to the prior's grids."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.svm import LinearSVC

from ..._arrays import Bools, Floats, Ints
from ..._input.table import Table
from ..._models.polynomial_tree import Polynomial, terms, to_box
from ..foreign import capped_effort
from .cube import Box
from .lattice import CellCounts, Lattice, Sample
from .objectives import Objective, Options
from .polynomial_prior import GRIDS, MOST_VARIABLES, polynomial_nats
from .pruning import Pruned

MOST_DEGREE = 5

_MOST_TERMS = 70
_MOST_CELLS = 100
_LEAST_ERRORS = 3  # of a constant leaf; fewer cannot repay a polynomial
_ROWS_IN_A_FIT = 2000
_ROWS_IN_A_CHOICE = 30_000
_REFITS = 5


class Fitted(NamedTuple):
    polynomial: Polynomial
    counted: float  # weighted errors
    reference: float
    nats: float


class PolynomialFitter:
    """Offers a polynomial to each of the cells of a tree in which a constant errs most."""

    def __init__(
        self, sample: Sample, table: Table, objective: Objective, degree: int, seed: int
    ) -> None:
        self.sample, self.table, self.objective, self.degree = sample, table, objective, degree
        self.n_numeric = len(objective.prior.cube.numeric)
        self.rng = np.random.default_rng(seed)

    def offers(self, lattice: Lattice, tree: Pruned, slope: float) -> dict[int, Fitted]:
        sample, offers = self.sample, {}
        every_row = self.rng.permutation(self.table.n_rows)  # so that any first rows are a sample
        waiting: list[tuple[float, int, Ints, Ints]] = [(0.0, 0, every_row, sample.cube.whole()[0])]
        for done in range(_MOST_CELLS):
            if not waiting:
                break
            sample.report(f"polynomial {done + 1} of at most {_MOST_CELLS}")
            _, cell, rows, intervals = heapq.heappop(waiting)
            box = sample.cube.box(intervals)
            if fitted := self._fit_cell(lattice.cells.take(np.array([cell])), rows, box, slope):
                offers[cell] = fitted
            if (edge := tree.choices[cell]) < 0:
                continue
            axis, interval = int(lattice.axes[edge]), int(lattice.intervals[edge])
            sides = sample.codes[rows, axis] >> (sample.cube.n_levels - interval.bit_length()) & 1
            for side, half in enumerate(lattice.halves[edge].tolist()):
                counts = lattice.cells.take(half).counts
                if (errors := counts.sum() - counts.max()) >= _LEAST_ERRORS:
                    smaller = intervals.copy()
                    smaller[axis] = 2 * interval + side
                    heapq.heappush(waiting, (-errors, half, rows[sides == side], smaller))
        return offers

    def _fit_cell(self, cell: CellCounts, rows: Ints, box: Box, slope: float) -> Fitted | None:
        sample = self.sample
        weights = cell.counts[0] * sample.class_weights
        labels = np.sort(np.argsort(-weights, kind="stable")[:2])
        columns, centres, radii = box
        if np.count_nonzero(weights) < 2 or len(columns) == 0:
            return None
        some = rows[np.isin(sample.labels[rows], labels)][:_ROWS_IN_A_CHOICE]
        is_second, row_weights = sample.labels[some] == labels[1], self._weights(some)
        if is_second.all() or not is_second.any():
            return None
        likely = self._likely_columns(some[:_ROWS_IN_A_FIT], labels[1], columns, centres, radii)
        points = to_box(self._values(some, columns[likely]), centres[likely], radii[likely])
        best, least = None, np.inf
        for kept in self._subsets(points, is_second, row_weights):
            features = np.column_stack(list(terms(points[:, kept], self.degree)))
            directions = list(_refits(features, is_second, row_weights))
            grids = np.tile(GRIDS, len(directions))
            rounded = (np.repeat(directions, len(GRIDS), axis=0) * grids[:, None]).round()
            errors = row_weights @ ((features @ rounded.T > 0) != is_second[:, None])
            errors *= weights[labels].sum() / row_weights.sum()
            nats = [polynomial_nats(len(kept), self.degree, g, self.n_numeric) for g in grids]
            options = Options(errors[None], np.zeros((1, 1)), np.array([nats]))
            cost = errors + slope * self.objective.sizes(cell, options)[0]
            if cost.min() < least:
                least, place, used = cost.min(), cost.argmin(), likely[kept]
                frame = columns[used], centres[used], radii[used], self.degree
                coefficients = rounded[place].astype(np.int64)
                best = Polynomial(*frame, coefficients, labels, cell.counts), nats[place]
        return None if best is None else self._count(*best, rows)

    def _count(self, polynomial: Polynomial, nats: float, rows: Ints) -> Fitted:
        """Count the errors after rounding, on every row of the cell."""
        sample, n_classes = self.sample, self.sample.n_classes
        sides = polynomial.sides(self._values(rows, polynomial.columns))
        counts = np.bincount(sides * n_classes + sample.labels[rows], minlength=2 * n_classes)
        wrong = rows[polynomial.labels[sides] != sample.labels[rows]]
        errors = np.bincount(sample.states[wrong] // n_classes, self._weights(wrong), minlength=2)
        return Fitted(replace(polynomial, counts=counts.reshape(2, -1)), errors[0], errors[1], nats)

    def _likely_columns(
        self, rows: Ints, label: int, columns: Ints, centres: Floats, radii: Floats
    ) -> Ints:
        """Places of the columns whose means differ most between the classes, rising."""
        if len(columns) <= MOST_VARIABLES:
            return np.arange(len(columns))
        rows = rows[: max(2**22 // len(columns), 50)]
        points = to_box(self._values(rows, columns), centres, radii)
        signs = self.sample.labels[rows] == label
        merit = np.abs((signs - signs.mean()) @ points) / (points.std(axis=0) + 1e-9)
        return np.sort(np.argsort(-merit, kind="stable")[:MOST_VARIABLES])

    def _subsets(self, points: Floats, is_second: Bools, weights: Floats) -> Iterator[Ints]:
        """The best 2, 4, 8 ... columns, by what a machine without mixed terms makes of them."""
        n_points, n_columns = points.shape
        order = np.arange(n_columns)
        if n_columns > 2:
            rows = _with_both_classes(np.arange(min(n_points, _ROWS_IN_A_FIT)), is_second)
            powers = [points[rows] ** power for power in range(1, min(self.degree, 2) + 1)]
            features = np.column_stack([np.ones(len(rows)), *powers])
            pull = _machine(features, is_second[rows], weights[rows]) * features.std(axis=0)
            order = np.argsort(-np.abs(pull[1:]).reshape(-1, n_columns).sum(axis=0), kind="stable")
        for size in sorted({min(n_columns, 2**power) for power in range(1, 6)}):
            if math.comb(size + self.degree, self.degree) <= _MOST_TERMS:
                yield np.sort(order[:size])

    def _values(self, rows: Ints, columns: Ints) -> Floats:
        return self.sample.cube.encoder.encode(self.table.take(rows), columns)

    def _weights(self, rows: Ints) -> Floats:
        return np.asarray(self.sample.class_weights[self.sample.labels[rows]])


def _refits(features: Floats, is_second: Bools, weights: Floats) -> Iterator[Floats]:
    """Fit, then again on the rows nearest the boundary, since far, noisy labels drag it aside."""
    rows, least_rows = np.arange(len(features)), 10 * features.shape[1]
    for _ in range(_REFITS):
        used = _with_both_classes(rows[:_ROWS_IN_A_FIT], is_second)
        direction = _machine(features[used], is_second[used], weights[used])
        yield direction / max(np.abs(direction).max(), 1e-300)
        if len(rows) <= least_rows:
            return
        nearest = np.argsort(np.abs(features @ direction), kind="stable")
        rows = np.sort(nearest[: max(len(rows) * 2 // 5, least_rows)])


def _with_both_classes(rows: Ints, is_second: Bools) -> Ints:
    return np.union1d(rows, [is_second.argmin(), is_second.argmax()])


def _machine(features: Floats, is_second: Bools, weights: Floats) -> Floats:
    """A linear machine's coefficients. The first feature is the constant 1."""
    centres, spreads = features[:, 1:].mean(axis=0), features[:, 1:].std(axis=0) + 1e-6
    with capped_effort():  # its errors are counted anyway
        machine = LinearSVC(dual=False, tol=1e-3, max_iter=100, random_state=0)
        machine.fit((features[:, 1:] - centres) / spreads, is_second, sample_weight=weights)
    slopes = machine.coef_[0] / spreads
    return np.append(machine.intercept_[0] - slopes @ centres, slopes)
