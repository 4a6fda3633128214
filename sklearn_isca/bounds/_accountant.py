"""Find the theorem that covers a ledger, divide ``delta``, and apply it."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple

from ._lemma import FIXED, FULL, Price
from ._records import RECORD_TYPES, Adjustment, Counts, DoubtfulRows, Line, Record, Theorem
from ._tails import check_inequality

MAX_ROWS = 10**12


class Account(NamedTuple):
    """What follows from a ledger and its counts."""

    theorem: Theorem
    bound: float
    complexity: float
    lines: tuple[Line, ...]
    log_delta: float  # what the adjustments leave of delta
    log_level: float | None  # ln(delta * the whole model's weight), if the theorem gives one


def check_delta(delta: Any) -> None:
    if isinstance(delta, bool) or not isinstance(delta, Real) or not 0 < float(delta) < 1:
        raise ValueError(f"delta must be a number strictly between 0 and 1, got {delta!r}.")


def check_counts(rows: int, errors: int) -> None:
    if not 0 <= errors <= rows <= MAX_ROWS:
        raise ValueError(f"Counts must satisfy 0 <= n_errors <= n_samples <= {MAX_ROWS:.0e}.")


def settle(
    ledger: Sequence[Record], *, rows: int, errors: int, delta: float, inequality: str
) -> Account:
    """Work out the bound on the error rate, and the level that other statements may use."""
    check_delta(delta)
    check_inequality(inequality)
    check_counts(rows, errors)
    theorem = theorem_for(ledger)
    errors += doubtful_rows(ledger)
    check_counts(rows, errors)
    adjustments = [record._line(delta) for record in ledger if isinstance(record, Adjustment)]
    log_delta = math.log(delta) - sum(line.nats for line in adjustments)
    outcome = theorem.evaluate(
        [record for record in ledger if not isinstance(record, Adjustment)],
        Counts(rows=rows, errors=errors, log_delta=log_delta, inequality=inequality),
    )
    lines = (*outcome.lines, *adjustments)
    complexity = float(sum(line.nats for line in lines))
    has_weight = all(record._weighs_whole_model() for record in ledger)
    return Account(
        theorem=theorem,
        bound=float(outcome.bound),
        complexity=complexity,
        lines=lines,
        log_delta=log_delta,
        log_level=math.log(delta) - complexity if has_weight else None,
    )


def doubtful_rows(ledger: Sequence[Record]) -> int:
    return sum(record.count for record in ledger if isinstance(record, DoubtfulRows))


def theorem_for(ledger: Sequence[Record]) -> Theorem:
    """The one theorem that reads all these records."""
    kinds = tuple(RECORD_TYPES.values())
    for record in ledger:
        is_read = isinstance(record, kinds) and (
            isinstance(record, (Price, Adjustment)) or record.theorem is not None
        )
        if not is_read:
            raise TypeError(
                f"A ledger holds the records of sklearn_isca.bounds, not {type(record).__name__}. "
                "A certificate must be checkable without the code that made it, so a subclass of "
                "Record cannot add a kind. Use Weight to state a prior of your own."
            )
    has_prices = any(isinstance(record, Price) for record in ledger)
    theorems = {record.theorem for record in ledger if record.theorem is not None}
    theorem = theorems.pop() if theorems else FULL if has_prices else FIXED
    if theorems or (has_prices and not theorem.accepts_prices):
        names = ", ".join(sorted({type(record).__name__ for record in ledger}))
        raise ValueError(f"No theorem covers this mixture of records: {names}.")
    return theorem
