"""Certify a threshold on held-out scores. The proofs are in ``doc/theory/thresholds.rst``.

A threshold selects the rows whose score is at least its value.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ._accountant import MAX_ROWS
from ._tails import Floats, lower_limit, upper_limit

Bools = NDArray[np.bool_]

_PILOT_STEP = 19  # one row in so many places the starts
_MOST_STARTS = 6
_END_STEPS = 40
_START_RATIO = 2  # between the numbers of rows that neighbouring starts select


class Threshold(NamedTuple):
    value: float
    limit: float  # on the error rate that it was chosen for
    row: int | None = None  # whose score gave the value, if that is finite
    shortfall: float = 0.0  # if the target was missed: about how many times the rows it takes

    @property
    def is_met(self) -> bool:
        return not self.shortfall


def fewest_rows(max_error: float, log_delta: float) -> int:
    """How many rows without a single error certify ``max_error``."""
    return math.ceil(min(log_delta / math.log1p(-max_error), MAX_ROWS))


def limit_missed_share(
    scores: Floats, wanted: Bools, max_error: float, log_delta: float
) -> Threshold:
    """The highest threshold that misses at most ``max_error`` of the wanted kind of row."""
    rows = np.flatnonzero(wanted)
    n = len(rows)
    misses = bisect_left(range(n), True, key=lambda k: upper_limit(k, n, log_delta) > max_error) - 1
    if misses < 0:
        return Threshold(-math.inf, 0.0, shortfall=fewest_rows(max_error, log_delta) / max(n, 1))
    row = int(rows[np.argpartition(scores[rows], misses)[misses]])
    # Ties may leave fewer misses than were allowed for, which does not lower the limit.
    return Threshold(_beside(scores[row], -1), upper_limit(misses, n, log_delta), row)


def limit_selected_error(
    scores: Floats, wrong: Bools, max_error: float, log_delta: float
) -> Threshold:
    """The lowest threshold found at which at most ``max_error`` of the selected rows are wrong.

    From each start, every lower threshold is tested until one fails. The starts share ``delta``,
    and a walk that gets past the next start adds its share to that one's. The rows must stand in a
    random order.
    """
    is_pilot = np.arange(len(scores)) % _PILOT_STEP == _PILOT_STEP - 1
    rows = np.flatnonzero(~is_pilot)
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    starts = _place_starts(scores[is_pilot], len(rows), fewest_rows(max_error, log_delta))
    # Equal scores are selected together, so there is one test for each distinct score.
    last = np.flatnonzero(np.diff(scores[rows], append=-np.inf))
    distinct, selected, errors = scores[rows[last]], last + 1, np.cumsum(wrong[rows])[last]
    p_values = _p_values(errors, selected, max_error)

    best, share = None, math.exp(log_delta) / len(starts)
    level, failed = 0.0, -1
    for start in starts:
        first = int(np.count_nonzero(distinct >= start)) - 1
        if first < 0:
            continue
        level = share + (level if failed > first else 0.0)
        failed = first + int(np.argmax(np.append(p_values[first:] > level, True)))
        if failed == len(distinct):
            return Threshold(-math.inf, max_error)
        if (value := _beside(distinct[failed], +1)) <= start and failed > first:
            best = Threshold(value, max_error, int(rows[last[failed]]))
    log_share = log_delta - math.log(len(starts))
    return best or Threshold(
        math.inf, 1.0, shortfall=_shortfall(errors, selected, max_error, log_share)
    )


def select(scores: Floats, threshold: float) -> Bools:
    return np.asarray(scores.astype(np.float64, copy=False) >= threshold)


def limit_selected_share(
    scores: Floats, threshold: float, log_delta: float, *, pools: bool = True
) -> float:
    """A lower limit on the share of rows that are selected, for any choice of the threshold.

    Near 0 and 1, each count of rows has a binomial limit at ``delta / n``. The counts between
    pool their shares of ``delta`` in Massart's (1990) margin, which holds at all thresholds.
    In format 2 they did not.
    """
    if math.isinf(threshold):
        return float(threshold < 0)
    n, n_selected = len(scores), int(np.count_nonzero(select(scores, threshold)))

    def binomial(count: int) -> float:
        return float(lower_limit(count, n, log_delta - math.log(n)))

    # The fewest counts at either end for which the margin loses nowhere. No score decides that.
    for outer in (n * step // _END_STEPS for step in range(1, _END_STEPS // 2) if pools):
        log_level = min(log_delta + math.log1p(-2 * outer / n), math.log(0.5))
        margin = math.sqrt(-log_level / (2 * n))
        if all(count / n - margin >= binomial(count) for count in (outer + 1, n - outer)):
            at_an_end = not outer < n_selected <= n - outer
            return max(n_selected / n - margin, binomial(n_selected) if at_an_end else 0.0)
    return binomial(n_selected)


def _beside(score: Any, direction: int) -> float:
    """Just off a score, since equal rows may be rounded to another score in another batch."""
    precision = np.finfo(score.dtype)
    margin = max(abs(float(score)) * float(precision.eps) ** 0.8, float(precision.tiny))
    return float(score) + direction * margin


def _place_starts(pilot: Floats, n_rows: int, fewest: int) -> list[float]:
    """Falling scores that select from twice ``fewest`` rows up to most of ``n_rows``."""
    low, high = 2 * fewest, 0.7 * n_rows
    if n_rows < 1.5 * fewest or not len(pilot):
        return [-math.inf]
    count = min(1 + max(math.ceil(math.log(high / low, _START_RATIO)), 0), _MOST_STARTS)
    ranks = np.geomspace(high, low, count) * (len(pilot) + 1) / n_rows - 1
    scores = np.sort(pilot)[::-1].take(ranks.round().astype(np.intp), mode="clip")
    return [float(score) for score in np.unique(scores)[::-1]]


def _p_values(errors: NDArray[Any], rows: NDArray[Any], max_error: float) -> Floats:
    """``P(Bin(rows, max_error) <= errors)``."""
    some = errors < rows
    p_values = np.ones(len(rows))
    p_values[some] = special.betaincc(errors[some] + 1, (rows - errors)[some], max_error)
    return p_values


def _shortfall(
    errors: NDArray[Any], rows: NDArray[Any], max_error: float, log_level: float
) -> float:
    """A forecast by Chernoff's bound, as if the observed rates were the true ones."""
    rates = np.minimum(errors / rows, max_error)
    nats = rows * (special.rel_entr(rates, max_error) + special.rel_entr(1 - rates, 1 - max_error))
    most = float(nats.max(initial=0))
    # Half as many again, since the best observed rate flatters and a start must land near it.
    return 1.5 * max(-log_level / most, 1) if most > 1 / MAX_ROWS else math.inf
