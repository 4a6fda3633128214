"""The bound for search-correct learners in which a used row costs as much as one error.

The argument is that of Campi and Garatti, "Compression, generalization and learning" (2023).
"""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from scipy import special

from ._fields import added_in
from ._records import Counts, Line, Outcome, Record, Theorem
from ._tails import upper_limit

_EPS = sys.float_info.epsilon
_PRECISION = 1e-12


def compression_limit(size: int, rows: int, log_level: float) -> float:
    """The ``v`` with ``rows * v * P(Bin = size) = level * P(Bin > size)``, rounded up."""
    if size >= rows:
        return 1.0
    # The margin below is for betaln's rounding, which a size of 0 does without.
    log_choose = -math.log1p(rows) - special.betaln(size + 1, rows - size + 1) if size else 0.0
    log_level -= 16 * _EPS * ((rows * math.log1p(rows) if size else 1) - log_level)

    def is_safe(t: float) -> bool:
        """Whether ``v = 1 - exp(-t)`` is past the root. The ratio of the sides falls with it."""
        v = -math.expm1(-t)
        log_left = math.log(rows) + log_choose + (size + 1) * math.log(v) - (rows - size) * t
        return bool(log_left - math.log(special.betainc(size + 1, rows - size, v)) <= log_level)

    low = -math.log1p(-size / rows)
    width = (1 - log_level) / (rows - size)
    while not is_safe(low + width):
        width *= 2
    high = low + width
    while high - low > _PRECISION * high:
        middle = (low + high) / 2
        low, high = (low, middle) if is_safe(middle) else (middle, high)
    return min(-math.expm1(-high) * (1 + _PRECISION), 1.0)


@dataclass(frozen=True)
class Corrections(Record):
    """The tallies that both theorems for search-correct learners read."""

    picks: int
    used: int
    used_errors: int

    def _check(self) -> None:
        self._require(self.used_errors <= self.used <= self.picks, "used_errors <= used <= picks")

    def _others(self, counts: Counts) -> tuple[int, int]:
        """The counted rows that were never used, and the errors among them."""
        rows, errors = counts.rows - self.used, counts.errors - self.used_errors
        if not 0 <= errors <= rows:
            raise ValueError(
                "The ledger's used rows do not agree with the rows and errors counted."
            )
        return rows, errors


def check_one_run(records: Sequence[Corrections]) -> None:
    if len(records) != 1:
        raise ValueError("No theorem covers several runs of corrections in one ledger.")


def _apply_compression(records: Sequence[Compression], counts: Counts) -> Outcome:
    check_one_run(records)
    run = records[0]
    size = run.used + run._others(counts)[1]
    nats = run._step_nats()
    if run.picks == 0:  # the starting classifier, which no counted row has touched
        bound = upper_limit(size, counts.rows, counts.log_delta - nats, counts.inequality)
    else:
        bound = compression_limit(size, counts.rows, counts.log_delta - nats)
    detail = f"{run.used:,} rows used; the {run.used - run.used_errors:,} now right count as errors"
    kept = Line("step kept", f"1 of {run.checkpoints:,}, after {run.picks:,} picks", nats)
    return Outcome(bound, (kept, Line(run.what, detail, 0.0)))


COMPRESSION = Theorem(
    "compression", "each row that a correction used counts as one error", _apply_compression
)


@dataclass(frozen=True)
class Compression(Corrections, kind="compression"):
    """A run of a search-correct learner, up to the step that was kept.

    The learner's state must be a function of the rows picked so far, and of nothing else that
    is counted. Each pick takes the next eligible row in a random order, and whether a row is
    eligible depends on that row and the state alone.

    Parameters
    ----------
    what : str
        Names the entry in the ledger.
    picks : int
        How many picks were made, repeats and rows that are not counted included.
    used : int
        How many different counted rows they took.
    used_errors : int
        How many of those rows the classifier gets wrong.
    checkpoints : int, default=1
        How many steps could have been kept. They are listed beforehand. If a step without picks
        is kept, the start must be on that list.
    start_share : float, optional
        The share of ``delta`` that was set aside beforehand for the start. The other steps share
        the rest equally. By default all steps get the same.

    Examples
    --------
    >>> from sklearn_isca.bounds import Compression, certify
    >>> run = Compression("corrections", picks=10, used=10, used_errors=0)
    >>> round(200 * certify([run], n_samples=200, n_errors=0).bound, 1)
    21.1
    """

    checkpoints: int = 1
    start_share: float | None = added_in(2, None)

    theorem: ClassVar[Theorem] = COMPRESSION

    def _check(self) -> None:
        super()._check()
        self._require(self.checkpoints >= 1, "checkpoints must be at least 1")
        if self.start_share is not None:
            self._require(0 < self.start_share < 1, "start_share must be between 0 and 1")
            self._require(self.checkpoints >= 2, "start_share needs a step besides the start")

    def _step_nats(self) -> float:
        """Minus the logarithm of the kept step's share of ``delta``."""
        if self.start_share is None:
            return math.log(self.checkpoints)
        if self.picks == 0:
            return -math.log(self.start_share)
        return math.log(self.checkpoints - 1) - math.log1p(-self.start_share)
