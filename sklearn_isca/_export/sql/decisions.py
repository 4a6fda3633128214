"""A CASE expression for each kind of model."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..._models.decision_table import DecisionTable
from ..._models.hyperplanes import Hyperplanes
from ..._models.polynomial_tree import Polynomial, monomials
from ..._models.tree import Tree
from .columns import Columns, add_up
from .dialects import get_dialect

_MOST_NESTING = 6  # of CASE within CASE. Before version 3.46, SQLite's parser has a short stack.
_MOST_SCORES = 100  # SQLite's functions take 127 arguments


def model_to_sql(
    model: Tree | DecisionTable | Hyperplanes,
    names: Sequence[str],
    labels: Sequence[Any],
    dialect: str,
) -> str:
    """``labels`` are in the order of the model's classes."""
    valid_ranges = model.features.valid_ranges if isinstance(model, Hyperplanes) else {}
    columns = Columns(get_dialect(dialect), model.encoder, names, valid_ranges)
    literals = list(map(columns.dialect.literal, labels))
    if isinstance(model, Hyperplanes):
        return _best_score(model, columns, literals)
    write = _tree if isinstance(model, Tree) else _decision_table
    return "\n".join(write(model, columns, literals).lines())  # type: ignore[arg-type]


@dataclass
class _Case:
    """The first branch whose test is true gives the result. Without branches, it is a constant."""

    otherwise: str
    branches: deque[tuple[str, _Case]] = field(default_factory=deque)
    nesting: int = 0

    def put_first(self, test: str, result: _Case) -> None:
        if result.nesting < _MOST_NESTING:
            self.branches.appendleft((test, result))
            self.nesting = max(self.nesting, result.nesting + 1)
        else:
            self.put_first(test, _Case(result.otherwise))
            for inner_test, inner_result in reversed(result.branches):
                self.put_first(f"{test} AND {inner_test}", inner_result)

    def lines(self, indent: str = "") -> Iterator[str]:
        if not self.branches:
            yield self.otherwise
            return
        yield f"{indent}CASE"
        for test, result in self.branches:
            if result.branches:
                yield f"{indent}  WHEN {test} THEN"
                yield from result.lines(f"{indent}    ")
            else:
                yield f"{indent}  WHEN {test} THEN {result.otherwise}"
        yield f"{indent}  ELSE {self.otherwise}"
        yield f"{indent}END"


def _tree(tree: Tree, columns: Columns, labels: list[str]) -> _Case:
    """Only a node's shallower side nests. The other continues its CASE, however deep it is."""
    polynomials = getattr(tree, "polynomials", {})
    cases: dict[int, _Case] = {}
    for node, split in reversed(list(enumerate(tree.splits))):
        if node in polynomials:
            cases[node] = _polynomial(polynomials[node], columns, labels)
        elif split is None:
            cases[node] = _Case(labels[tree.label[node]])
        else:
            left, right = map(cases.pop, tree.children[node].tolist())
            tests_left = left.nesting <= right.nesting
            nested, cases[node] = (left, right) if tests_left else (right, left)
            if left.branches or right.branches or left.otherwise != right.otherwise:
                cases[node].put_first(columns.test(split.side(tests_left)), nested)
    return cases[0]


def _polynomial(polynomial: Polynomial, columns: Columns, labels: list[str]) -> _Case:
    boxes = zip(polynomial.columns.tolist(), polynomial.centres, polynomial.radii, strict=True)
    variables = [columns.scaled(*box, limit=1) for box in boxes]
    every_term = monomials(len(variables), polynomial.degree)
    terms = [
        f"{coefficient} * ({' * '.join(variables[factor] for factor in factors) or 1})"
        for coefficient, factors in zip(polynomial.coefficients.tolist(), every_term, strict=True)
        if coefficient
    ]
    negative, positive = (_Case(labels[label]) for label in polynomial.labels)
    negative.put_first(f"{add_up(terms) or 0} > 0", positive)
    return negative


def _decision_table(table: DecisionTable, columns: Columns, labels: list[str]) -> _Case:
    """A row's cell is the binary number of its answers, as in ``pattern_keys``."""
    digits = [
        f"CASE WHEN {columns.test(split.side(left=True))} THEN 0 ELSE {2**place} END"
        for place, split in reversed(list(enumerate(reversed(table.splits))))
    ]
    key = add_up(digits, "\n    + ")
    # The last label is that of the cells without training rows, if there are any.
    stored, default = table.label[:-1], table.label[table.n_leaves - 1]
    case = _Case(labels[default])
    for label in np.setdiff1d(stored, default)[::-1]:
        keys = ", ".join(map(str, table.keys[stored == label]))
        case.put_first(f"({key}) IN ({keys})", _Case(labels[label]))
    return case


def _best_score(model: Hyperplanes, columns: Columns, labels: list[str]) -> str:
    """The first class with the highest score."""
    known = np.flatnonzero(model.known)
    if len(known) == 1:
        return labels[known[0]]
    if len(known) > _MOST_SCORES:
        raise ValueError(
            f"export_sql compares at most {_MOST_SCORES} scores, and the perceptron has "
            f"{len(known):,} classes. Compute the scores from coef_ and intercept_ instead."
        )
    scores = [_score(model, weights, columns) for weights in model.weights[known].tolist()]
    if len(known) == 2:
        opening, tests = "CASE", [f"{scores[0]}\n  >= {scores[1]}"]
    else:
        opening, tests = f"CASE {columns.dialect.greatest}({', '.join(scores)})", scores[:-1]
    branches = [f"  WHEN {test} THEN {labels[c]}" for test, c in zip(tests, known, strict=False)]
    return "\n".join([opening, *branches, f"  ELSE {labels[known[-1]]}", "END"])


def _score(model: Hyperplanes, weights: list[float], columns: Columns) -> str:
    """The terms come in the order of ``Features``, so that the sum rounds as in ``predict``."""
    features, number, remaining = model.features, columns.dialect.number, iter(weights)
    terms = [
        f"{number(weight)} * {columns.scaled(column, centre, scale, features.limit)}"
        for column, centre, scale, weight in zip(
            features.numeric.tolist(), features.centers, features.scales, remaining, strict=False
        )
        if weight
    ]
    for column, levels in features.encoder.categories.items():
        own = {code: weight for code in range(len(levels)) if (weight := next(remaining))}
        if own:
            value, listed = columns.categories(column, own)
            pairs = zip(listed, map(number, own.values()), strict=True)
            branches = " ".join(f"WHEN {level} THEN {weight}" for level, weight in pairs)
            terms.append(columns.dialect.cast(f"CASE {value} {branches} ELSE 0 END", "DOUBLE"))
    for column in features.flags_missing.tolist():
        if weight := next(remaining):
            flag = f"CASE WHEN {columns.is_missing(column)} THEN {number(weight)} ELSE 0 END"
            terms.append(columns.dialect.cast(flag, "DOUBLE"))
    terms.append(columns.dialect.cast(number(next(remaining)), "DOUBLE"))
    return "(" + add_up(terms, "\n    + ") + ")"
