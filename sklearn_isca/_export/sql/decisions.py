"""A CASE expression for each shape of decision."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np

from ..._description.describing import list_rules
from ..._description.shipped import probability_of, shipped_fit
from ..._fits.record import FitRecord
from ..._models.decision_table import pattern_keys
from ..._models.decisions import (
    Answer,
    ByCategory,
    Decision,
    Forks,
    Highest,
    Lookup,
    Points,
    PointsTable,
    Product,
    Sign,
    Total,
)
from .columns import Columns, add_up
from .dialects import get_dialect

_MOST_NESTING = 6  # of CASE within CASE. Before version 3.46, SQLite's parser has a short stack.
_MOST_SCORES = 100  # SQLite's functions take 127 arguments
_MOST_COMPARISONS = 2  # of a key or a total of points, since each repeats its sum
_OUTPUTS = {
    Forks: ("prediction", "probability", "rule"),
    Lookup: ("prediction", "probability", "rule"),
    PointsTable: ("prediction", "probability", "points"),
    Sign: ("prediction", "probability"),
    Highest: ("prediction",),
}

Value = Callable[[Answer], str]  # what the expression gives for each answer


def write_sql(record: FitRecord, dialect: str, output: str, pos_label: Any) -> str:
    sql, fit = get_dialect(dialect), shipped_fit(record)
    columns, labels = Columns(sql, fit), fit.model_classes.tolist()
    decision = (fit.model.finest if output == "probability" else fit.model).decision()
    if output not in (offered := _OUTPUTS[type(decision)]):
        raise ValueError(
            f"output must be {' or '.join(map(repr, offered))} for this {record.name}. "
            f"Got {output!r:.80}."
        )
    if pos_label is not None and output != "probability":
        raise ValueError("pos_label serves output='probability' alone.")
    if isinstance(decision, Highest):
        case = _Case(_highest(decision, columns, list(map(sql.literal, labels))))
    elif output == "points":
        case = _Case(_total(decision.total, columns, whole=True))
    elif output == "probability":
        probability = probability_of(_positive_class(record, fit, pos_label), fit)
        text = "\n".join(_case(decision, columns, lambda a: sql.number(probability(a))).lines())
        case = _Case(sql.cast(text, "DOUBLE"))
    elif output == "rule":
        numbers = list_rules(fit).numbers  # a leaf that no value reaches has none
        case = _case(decision, columns, lambda answer: str(numbers.get(answer.cell, "NULL")))
    else:
        literals = list(map(sql.literal, labels))
        case = _case(decision, columns, lambda answer: literals[answer.label])
    for test in columns.unreadable():
        case.put_first(test, _Case("NULL"))
    return sql.finish("\n".join(case.lines()))


def _positive_class(record: FitRecord, fit: FitRecord, pos_label: Any) -> Any:
    classes = record.classes.tolist()
    second = classes[1] if len(classes) == 2 else None
    choices = pos_label, record.pos_label, fit.pos_label, second
    label = next((choice for choice in choices if choice is not None), None)
    if label is None or np.ndim(label) or label not in classes:
        raise ValueError(
            f"output='probability' needs a pos_label among {classes!r:.200}. Got {label!r:.80}."
        )
    return label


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


def _case(decision: Decision | Answer, columns: Columns, value: Value) -> _Case:
    match decision:
        case Answer():
            return _Case(value(decision))
        case Forks():
            return _forks(decision, columns, value)
        case Lookup():
            return _lookup(decision, columns, value)
        case PointsTable():
            return _points_table(decision, columns, value)
        case Sign(total, answers):
            negative, positive = (_Case(value(answer)) for answer in answers)
            negative.put_first(f"{_total(total, columns, ' + ')} > 0", positive)
            return negative
    raise AssertionError(decision)


def _forks(forks: Forks, columns: Columns, value: Value) -> _Case:
    """Only a node's shallower side nests. The other continues its CASE, however deep it is."""
    cases = {node: _case(end, columns, value) for node, end in forks.ends.items()}
    for node in sorted(forks.sides, reverse=True):
        left, right = map(cases.pop, forks.children[node])
        tested = int(left.nesting > right.nesting)
        nested, cases[node] = (right, left) if tested else (left, right)
        if left.branches or right.branches or left.otherwise != right.otherwise:
            cases[node].put_first(columns.test(forks.sides[node][tested]), nested)
    return cases[0]


def _lookup(lookup: Lookup, columns: Columns, value: Value) -> _Case:
    """A row's key is the binary number of its replies."""
    digits = [
        f"CASE WHEN {columns.test(yes)} THEN 0 ELSE {2 ** (len(lookup.questions) - place)} END"
        for place, (yes, _) in enumerate(lookup.questions, 1)
    ]
    key = "({})".format(add_up(digits, "\n    + ") or 0)
    results = dict(zip(pattern_keys(lookup.replies.T), map(value, lookup.answers), strict=True))
    last = value(lookup.otherwise or lookup.answers[-1])
    if len(others := dict.fromkeys(r for r in results.values() if r != last)) > _MOST_COMPARISONS:
        return _listed(key, results, last)
    keys = {own: ", ".join(str(k) for k in results if results[k] == own) for own in others}
    return _Case(last, deque((f"{key} IN ({keys[own]})", _Case(own)) for own in others))


def _points_table(table: PointsTable, columns: Columns, value: Value) -> _Case:
    total = _total(table.total, columns, whole=True)
    results = dict(enumerate(map(value, table.answers), table.lowest))
    *ends, (_, last) = (list(run)[-1] for _, run in groupby(results.items(), lambda pair: pair[1]))
    if len(ends) > _MOST_COMPARISONS:
        if columns.dialect.name == "duckdb":  # it would work the total out anew for each WHEN
            listed = ",\n  ".join(results.values())
            return _Case(f"[{listed}][{total} - ({table.lowest - 1})]")
        return _listed(total, results, last)
    return _Case(last, deque((f"{total} <= {end}", _Case(result)) for end, result in ends))


def _listed(total: str, results: dict[int, str], last: str) -> _Case:
    """A CASE that works the whole number ``total`` out once."""
    branches = [f"  WHEN {key} THEN {result}" for key, result in results.items() if result != last]
    return _Case("\n".join([f"CASE {total}", *branches, f"  ELSE {last}", "END"]))


def _highest(highest: Highest, columns: Columns, labels: list[str]) -> str:
    sql, results = columns.dialect, [labels[label] for label in highest.labels]
    if len(results) == 1:
        return results[0]
    if len(results) > _MOST_SCORES:
        raise ValueError(
            f"export_sql compares at most {_MOST_SCORES} scores, and the model has "
            f"{len(results):,} classes. Compute the scores from coef_ and intercept_ instead."
        )
    scores = [_total(total, columns) for total in highest.totals]
    if len(scores) == 2:
        opening, tests = "CASE", [f"{scores[0]}\n  - {scores[1]} >= {sql.number(highest.lead)}"]
    else:
        opening, tests = f"CASE {sql.greatest}({', '.join(scores)})", scores[:-1]
    branches = [
        f"  WHEN {test} THEN {result}" for test, result in zip(tests, results, strict=False)
    ]
    return "\n".join([opening, *branches, f"  ELSE {results[-1]}", "END"])


def _total(
    total: Total, columns: Columns, separator: str = "\n    + ", *, whole: bool = False
) -> str:
    """Terms that are always 0 are left out."""
    terms = [text for term in total if (text := _term(term, columns, whole))]
    return f"({add_up(terms, separator) or 0})"


def _term(term: Product | Points | ByCategory, columns: Columns, whole: bool) -> str:
    sql = columns.dialect
    match term:
        case Product(weight, factors) if weight and factors:
            return f"{sql.number(weight)} * ({' * '.join(columns.scaled(*f) for f in factors)})"
        case Product(weight) if weight:
            return sql.cast(sql.number(weight), "DOUBLE")
        case Points(weight, conditions) if weight:
            test = " AND ".join(map(columns.test, conditions)) or "1 = 1"
            if whole:
                return f"CASE WHEN {test} THEN {weight} ELSE 0 END"
            return sql.cast(f"CASE WHEN {test} THEN {sql.number(weight)} ELSE 0 END", "DOUBLE")
        case ByCategory(column, weights) if any(weights.values()):
            own = {code: weight for code, weight in weights.items() if weight}
            value, listed = columns.categories(column, own)
            pairs = zip(listed, map(sql.number, own.values()), strict=True)
            branches = " ".join(f"WHEN {level} THEN {weight}" for level, weight in pairs)
            return sql.cast(f"CASE {value} {branches} ELSE 0 END", "DOUBLE")
    return ""
