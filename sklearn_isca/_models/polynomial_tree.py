"""A fitted tree, some of whose leaves choose between two classes by the sign of a polynomial."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import Self

import numpy as np

from .._arrays import Floats, Ints
from .._input.table import Table
from .._threads import ONE_THREAD, Threads
from .checks import require, require_arrays, require_indexes
from .decisions import Answer, Product, Scaled, Sign, Total
from .model import Outcomes
from .tree import Tree, shares_that_favour


def monomials(n_variables: int, degree: int) -> Iterator[tuple[int, ...]]:
    """The factors of each term, the constant first."""
    for order in range(degree + 1):
        yield from combinations_with_replacement(range(n_variables), order)


def to_box(values: Floats, centres: Floats, radii: Floats) -> Floats:
    """Map each column to [-1, 1]. Missing values go to 0."""
    with np.errstate(over="ignore", under="ignore"):
        return np.nan_to_num(np.clip((values - centres) / radii, -1.0, 1.0), copy=False)


def terms(points: Floats, degree: int) -> Iterator[Floats]:
    for factors in monomials(points.shape[1], degree):
        term = np.ones(len(points))
        for factor in factors:
            term *= points[:, factor]
        yield term


@dataclass(frozen=True)
class Polynomial:
    """Predicts ``labels[1]`` where it is positive, and ``labels[0]`` elsewhere."""

    columns: Ints
    centres: Floats
    radii: Floats
    degree: int
    coefficients: Ints  # in the order of `monomials`
    labels: Ints
    counts: Ints  # (2, classes): the rows that the search saw on each side

    def sides(self, values: Floats) -> Ints:
        """Term by term, since a matrix product may round a row differently in another batch."""
        total, points = np.zeros(len(values)), to_box(values, self.centres, self.radii)
        for coefficient, term in zip(self.coefficients, terms(points, self.degree), strict=True):
            total += coefficient * term
        return (total > 0).astype(np.int64)

    def total(self) -> Total:
        boxes = zip(self.columns.tolist(), self.centres.tolist(), self.radii.tolist(), strict=True)
        variables = [Scaled(*box, limit=1) for box in boxes]
        every_term = monomials(len(variables), self.degree)
        return [
            Product(coefficient, tuple(variables[factor] for factor in factors))
            for coefficient, factors in zip(self.coefficients.tolist(), every_term, strict=True)
        ]

    def check(self) -> None:
        n_columns, n_classes = len(self.columns), self.counts.shape[1]
        require_arrays(
            self,
            columns=("i", (n_columns,)),
            centres=("f", (n_columns,)),
            radii=("f", (n_columns,)),
            labels=("i", (2,)),
            counts=("i", (2, n_classes)),
        )
        require_indexes(self.labels, n_classes, "a label")


@dataclass(frozen=True)
class PolynomialTree(Tree):
    polynomials: dict[int, Polynomial]  # by leaf

    @property
    def possible_labels(self) -> Ints:
        pairs = (polynomial.labels for polynomial in self.polynomials.values())
        return np.unique(np.concatenate([super().possible_labels, *pairs]))

    def predict(self, table: Table) -> Ints:
        return self.outcomes(table).predicted

    def outcomes(self, table: Table, threads: Threads = ONE_THREAD) -> Outcomes:
        leaves, doubtful = self._descend(table, None, threads)
        predicted = self.label[leaves]
        for leaf, rows, sides in self._visit(table, leaves):
            predicted[rows] = self.polynomials[leaf].labels[sides]
        return Outcomes(predicted, doubtful, leaves)

    def predict_proba(self, table: Table) -> Floats:
        leaves = self.apply(table)
        shares = self.probabilities[leaves]
        for leaf, rows, sides in self._visit(table, leaves):
            shares[rows] = self._shares_by_side(leaf)[sides]
        return shares

    def recounted(self, table: Table, labels: Ints, class_weights: Floats) -> Self:
        counts = {leaf: np.zeros((2, self.n_classes), np.int64) for leaf in self.polynomials}
        for leaf, rows, sides in self._visit(table, self.apply(table)):
            np.add.at(counts[leaf], (sides, labels[rows]), 1)
        own = {leaf: replace(self.polynomials[leaf], counts=counts[leaf]) for leaf in counts}
        return replace(super().recounted(table, labels, class_weights), polynomials=own)

    def _shares_by_side(self, leaf: int) -> Floats:
        polynomial = self.polynomials[leaf]
        weights = polynomial.counts * self.class_weights
        if self.proba is not None:  # each side starts with a row in its leaf's probabilities
            weights = weights + self.probabilities[leaf]
        return shares_that_favour(weights, polynomial.labels)

    def _end(self, leaf: int) -> Answer | Sign:
        if (own := self.polynomials.get(leaf)) is None:
            return super()._end(leaf)
        sides = own.labels.tolist(), [leaf] * 2, own.counts, self._shares_by_side(leaf)
        return Sign(own.total(), list(map(Answer, *sides)))

    def check(self) -> None:
        super().check()
        for leaf, polynomial in self.polynomials.items():
            require(self.splits[leaf] is None, "a polynomial is not at a leaf")
            require_arrays(polynomial, counts=("i", (2, self.n_classes)))
            require_indexes(polynomial.columns, self.encoder.n_columns, "a column")

    def _visit(self, table: Table, leaves: Ints) -> Iterator[tuple[int, Ints, Ints]]:
        """Each leaf with a polynomial, its rows, and their sides."""
        for leaf, polynomial in self.polynomials.items():
            rows = np.flatnonzero(leaves == leaf)
            if len(rows):
                values = self.encoder.encode(table.take(rows), polynomial.columns)
                yield leaf, rows, polynomial.sides(values)

    def reads(self, column: int) -> bool:
        leaves = self.polynomials.values()
        return super().reads(column) or any(column in leaf.columns for leaf in leaves)
