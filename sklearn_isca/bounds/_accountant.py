"""Find the theorem that covers a ledger, divide ``delta``, and apply it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple

from ._lemma import FULL, Price
from ._records import Alternatives, ClassTally, Counts, DoubtfulRows, Line, Record, Theorem
from ._tails import check_inequality, upper_limit

MAX_ROWS = 10**12


class Account(NamedTuple):
    method: str
    title: str
    bound: float
    complexity: float
    lines: tuple[Line, ...]
    class_bounds: tuple[float, ...] | None


def check_delta(delta: Any) -> None:
    if isinstance(delta, bool) or not isinstance(delta, Real) or not 0 < float(delta) < 1:
        raise ValueError(f"delta must be a number strictly between 0 and 1, got {delta!r}.")


def check_counts(rows: int, errors: int) -> None:
    if not 0 <= errors <= rows <= MAX_ROWS:
        raise ValueError(f"Counts must satisfy 0 <= n_errors <= n_samples <= {MAX_ROWS:.0e}.")


def settle(
    ledger: Sequence[Record],
    rows: int,
    errors: int,
    delta: float,
    inequality: str,
    tallies: Sequence[ClassTally],
) -> Account:
    """Work out everything in a certificate that follows from its records and counts."""
    check_delta(delta)
    check_inequality(inequality)
    check_counts(rows, errors)
    theorem = theorem_for(ledger)
    shares = [
        Line(record.what, f"best of {record.count:,}", math.log(record.count))
        for record in ledger
        if isinstance(record, Alternatives)
    ]
    doubts = [record for record in ledger if isinstance(record, DoubtfulRows)]
    errors += sum(record.count for record in doubts)
    check_counts(rows, errors)
    log_delta = math.log(delta) - sum(line.nats for line in shares)
    own = [record for record in ledger if not isinstance(record, (Alternatives, DoubtfulRows))]
    bound, lines = theorem.evaluate(own, Counts(rows, errors, log_delta, inequality))
    lines += (*shares, *(Line(r.what, f"{r.count:,} counted as errors", 0.0) for r in doubts))
    complexity = float(sum(line.nats for line in lines))

    class_bounds = None
    if tallies and theorem.weighs_whole_model:
        # Given the labels, the rows of one class are independent draws from that class.
        log_level = math.log(delta) - complexity - math.log(len(tallies))
        misses, sizes = [t.errors for t in tallies], [t.rows for t in tallies]
        class_bounds = tuple(upper_limit(misses, sizes, log_level, inequality).tolist())
    return Account(theorem.method, theorem.title, float(bound), complexity, lines, class_bounds)


def theorem_for(ledger: Sequence[Record]) -> Theorem:
    """The one theorem that reads all these records."""
    for record in ledger:
        if not isinstance(record, Record) or type(record) in (Record, Price):
            raise TypeError(f"A ledger holds records such as Choice, not {type(record).__name__}.")
    theorems = {record.theorem for record in ledger if record.theorem is not None} or {FULL}
    theorem = theorems.pop()
    has_prices = any(isinstance(record, Price) for record in ledger)
    if theorems or (has_prices and not theorem.accepts_prices):
        kinds = ", ".join(sorted({type(record).__name__ for record in ledger}))
        raise ValueError(f"No theorem covers this mixture of records: {kinds}.")
    return theorem
