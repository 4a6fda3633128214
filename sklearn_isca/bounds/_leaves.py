"""The spatially adaptive bound of Nowak and Scott: one binomial limit for each leaf."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ._appraiser import Appraiser
from ._records import Counts, Line, Outcome, Record, Theorem
from ._tails import upper_limit

_BATCH = 2048


def _limits(errors: ArrayLike, nats: ArrayLike, named: ArrayLike, counts: Counts) -> Any:
    """A named row has the class that it supplies, so it leaves the rows and no error."""
    named = np.asarray(named)
    rows = np.maximum(counts.rows - named, 0)
    log_level = counts.log_delta - np.asarray(nats) - named * math.log(max(counts.rows, 1))
    return upper_limit(np.minimum(errors, rows), rows, log_level, counts.inequality)


def quote_leaves(appraiser: Appraiser, errors: ArrayLike, nats: ArrayLike, named: ArrayLike) -> Any:
    """What each of these leaves would add to the bound."""
    log_delta, inequality = math.log(appraiser.delta), appraiser.inequality
    counts = Counts(rows=appraiser.n_samples, errors=0, log_delta=log_delta, inequality=inequality)
    return _limits(errors, nats, named, counts)


def _sum_over_leaves(records: Sequence[Leaves], counts: Counts) -> Outcome:
    if len(records) != 1:
        raise ValueError("A ledger holds one Leaves record, with all the leaves of the tree.")
    (leaves,) = records
    if sum(leaves.errors) != counts.errors:
        raise ValueError("The errors of the leaves must add up to n_errors.")
    errors, nats, named = (np.array(v, float) for v in (leaves.errors, leaves.nats, leaves.named))
    _, firsts, repeats = np.unique(
        [errors, nats, named], axis=1, return_index=True, return_counts=True
    )
    total = 0.0
    for start in range(0, len(firsts), _BATCH):
        batch, times = firsts[start : start + _BATCH], repeats[start : start + _BATCH]
        total += math.fsum(_limits(errors[batch], nats[batch], named[batch], counts) * times)
        if total >= 1:
            break
    detail = f"the most complex of {len(errors):,}; each has its own limit"
    line = Line(leaves.what, detail, float(leaves._total_nats(counts.rows).max()))
    return Outcome(min(total * (1 + 1e-12), 1.0), (line,))


ADAPTIVE = Theorem("adaptive", "a sum of one limit for each leaf", _sum_over_leaves)


@dataclass(frozen=True)
class Leaves(Record, kind="leaves"):
    """All the leaves of a classifier, empty ones included, each with a weight of its own.

    A leaf is a region with a rule for it. The weights of all the leaves that any candidate
    could have must sum to at most 1, and must ignore the counted rows.

    Parameters
    ----------
    what : str
        Names the entry in the ledger.
    errors : sequence of int
        For each leaf, the counted rows in it that it gets wrong.
    nats : sequence of float
        Minus the natural logarithm of each leaf's weight.
    named : sequence of int
        How many counted rows each leaf points to, for a further ``ln(n_samples)`` nats each.

    Examples
    --------
    >>> from sklearn_isca.bounds import certify
    >>> leaves = Leaves("leaves", errors=(90, 10), nats=(2.8, 2.8), named=(0, 0))
    >>> round(certify([leaves], n_samples=1000, n_errors=100).bound, 3)
    0.14
    """

    errors: tuple[int, ...]
    nats: tuple[float, ...]
    named: tuple[int, ...]

    theorem: ClassVar[Theorem] = ADAPTIVE

    def _check(self) -> None:
        self._require(
            len(self.errors) == len(self.nats) == len(self.named) > 0,
            "errors, nats and named need one entry for each leaf",
        )
        self._require(max(self.named) <= 10**12, "a leaf names too many rows")

    def _total_nats(self, rows: int) -> Any:
        return np.array(self.nats) + np.array(self.named) * math.log(max(rows, 1))

    def _check_against(self, rows: int) -> None:
        weight = math.fsum(np.exp(-self._total_nats(rows)))
        self._require(weight <= 1 + 1e-9, f"the weights must sum to at most 1, not {weight:.4g}")
