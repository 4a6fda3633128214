"""A CASE expression for each shape of decision."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..._fits.record import TableFit
from ..._models.decision_table import pattern_keys
from ..._models.decisions import (
    Answer,
    ByCategory,
    Decision,
    Forks,
    Highest,
    Lookup,
    Points,
    Product,
    Sign,
    Total,
)
from .columns import Columns, add_up
from .dialects import get_dialect

_MOST_NESTING = 6  # of CASE within CASE. Before version 3.46, SQLite's parser has a short stack.
_MOST_SCORES = 100  # SQLite's functions take 127 arguments


def write_sql(fit: TableFit, dialect: str) -> str:
    model = fit.model
    names: Any = fit.schema.names or fit.feature_names
    if names is None:
        names = [f"x{column}" for column in range(model.encoder.n_columns)]
    columns = Columns(
        get_dialect(dialect), model.encoder, list(map(str, names)), model.valid_ranges
    )
    labels = list(map(columns.dialect.literal, fit.model_classes.tolist()))
    decision = model.decision()
    if isinstance(decision, Highest):
        return _highest(decision, columns, labels)
    return "\n".join(_case(decision, columns, lambda answer: labels[answer.label]).lines())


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


Value = Callable[[Answer], str]  # what the expression gives for each answer


def _case(decision: Decision | Answer, columns: Columns, value: Value) -> _Case:
    match decision:
        case Answer():
            return _Case(value(decision))
        case Forks():
            return _forks(decision, columns, value)
        case Lookup():
            return _lookup(decision, columns, value)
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
    key, case = add_up(digits, "\n    + "), _Case(value(lookup.otherwise or lookup.answers[-1]))
    keys: dict[str, list[str]] = {}
    for number, answer in zip(pattern_keys(lookup.replies.T), lookup.answers, strict=True):
        keys.setdefault(value(answer), []).append(str(number))
    keys.pop(case.otherwise, None)
    for result, listed in reversed(keys.items()):
        case.put_first(f"({key}) IN ({', '.join(listed)})", _Case(result))
    return case


def _highest(highest: Highest, columns: Columns, labels: list[str]) -> str:
    results = [labels[label] for label in highest.labels]
    if len(results) == 1:
        return results[0]
    if len(results) > _MOST_SCORES:
        raise ValueError(
            f"export_sql compares at most {_MOST_SCORES} scores, and the model has "
            f"{len(results):,} classes. Compute the scores from coef_ and intercept_ instead."
        )
    scores = [_total(total, columns) for total in highest.totals]
    if len(scores) == 2:
        opening, tests = "CASE", [f"{scores[0]}\n  >= {scores[1]}"]
    else:
        opening, tests = f"CASE {columns.dialect.greatest}({', '.join(scores)})", scores[:-1]
    branches = [
        f"  WHEN {test} THEN {result}" for test, result in zip(tests, results, strict=False)
    ]
    return "\n".join([opening, *branches, f"  ELSE {results[-1]}", "END"])


def _total(total: Total, columns: Columns, separator: str = "\n    + ") -> str:
    """Terms that are always 0 are left out."""
    terms = [text for term in total if (text := _term(term, columns))]
    return f"({add_up(terms, separator) or 0})"


def _term(term: Product | Points | ByCategory, columns: Columns) -> str:
    sql = columns.dialect
    match term:
        case Product(weight, factors) if weight and factors:
            return f"{sql.number(weight)} * ({' * '.join(columns.scaled(*f) for f in factors)})"
        case Product(weight) if weight:
            return sql.cast(sql.number(weight), "DOUBLE")
        case Points(weight, conditions) if weight:
            test = " AND ".join(map(columns.test, conditions))
            return sql.cast(f"CASE WHEN {test} THEN {sql.number(weight)} ELSE 0 END", "DOUBLE")
        case ByCategory(column, weights) if any(weights.values()):
            own = {code: weight for code, weight in weights.items() if weight}
            value, listed = columns.categories(column, own)
            pairs = zip(listed, map(sql.number, own.values()), strict=True)
            branches = " ".join(f"WHEN {level} THEN {weight}" for level, weight in pairs)
            return sql.cast(f"CASE {value} {branches} ELSE 0 END", "DOUBLE")
    return ""
