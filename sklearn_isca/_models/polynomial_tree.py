"""A fitted tree, some of whose leaves choose between two classes by the sign of a polynomial."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from .._arrays import Floats, Ints
from .._input.table import Table
from .._threads import ONE_THREAD, Threads
from .checks import require, require_arrays, require_indexes
from .model import Outcomes
from .tree import Formula, Tree, shares_that_favour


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

    def formula(self, name: Callable[[int], str], label: Callable[[int], str]) -> Formula:
        parts = []
        every_term = monomials(len(self.columns), self.degree)
        for coefficient, factors in zip(self.coefficients.tolist(), every_term, strict=True):
            powers = [f"u{f + 1}" + f"**{n}" * (n > 1) for f, n in Counter(factors).items()]
            if coefficient:
                parts.append("*".join([str(coefficient), *powers]))
        total = " + ".join(parts).replace("+ -", "- ")
        lines = [f"{label(self.labels[1])} if {total} > 0, else {label(self.labels[0])}"]
        boxes = zip(self.columns.tolist(), self.centres.tolist(), self.radii.tolist(), strict=True)
        for place, (column, centre, radius) in enumerate(boxes):
            moved = f"{name(column)} {'-' if centre >= 0 else '+'} {abs(centre)!r}"
            lines.append(f"u{place + 1} = ({moved}) / {radius!r}, clipped to [-1, 1]; 0 if missing")
        is_right = np.arange(self.counts.shape[1]) == self.labels[:, None]
        return Formula("\n".join(lines), self.counts.sum(axis=0, where=is_right))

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
        for polynomial, rows, sides in self._visit(table, leaves):
            predicted[rows] = polynomial.labels[sides]
        return Outcomes(predicted, doubtful, leaves)

    def predict_proba(self, table: Table) -> Floats:
        leaves = self.apply(table)
        shares = self.probabilities[leaves]
        for polynomial, rows, sides in self._visit(table, leaves):
            weights = polynomial.counts * self.class_weights
            if self.proba is not None:  # each side starts with a row in its leaf's probabilities
                weights = weights + shares[rows[0]]
            shares[rows] = shares_that_favour(weights, polynomial.labels)[sides]
        return shares

    def formulas(
        self, name: Callable[[int], str], label: Callable[[int], str]
    ) -> dict[int, Formula]:
        return {leaf: own.formula(name, label) for leaf, own in self.polynomials.items()}

    def check(self) -> None:
        super().check()
        for leaf, polynomial in self.polynomials.items():
            require(self.splits[leaf] is None, "a polynomial is not at a leaf")
            require_arrays(polynomial, counts=("i", (2, self.n_classes)))
            require_indexes(polynomial.columns, self.encoder.n_columns, "a column")

    def _visit(self, table: Table, leaves: Ints) -> Iterator[tuple[Polynomial, Ints, Ints]]:
        """Each polynomial, the rows in its leaf, and their sides."""
        for leaf, polynomial in self.polynomials.items():
            rows = np.flatnonzero(leaves == leaf)
            if len(rows):
                values = self.encoder.encode(table.take(rows), polynomial.columns)
                yield polynomial, rows, polynomial.sides(values)
